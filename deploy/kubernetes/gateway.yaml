# Stateless gateways. Each pod joins the cluster as a Ray node without resources, and attaches to it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: covers-gateway
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: covers-gateway }
  template:
    metadata:
      labels: { app.kubernetes.io/name: covers-gateway, app.kubernetes.io/part-of: pianofi }
    spec:
      enableServiceLinks: false # their variables could be read as PIANOFI_* settings
      terminationGracePeriodSeconds: 75
      securityContext: { runAsNonRoot: true, runAsUser: 10001 }
      containers:
        - name: gateway
          image: pianofi
          imagePullPolicy: IfNotPresent
          command:
            - sh
            - -c
            - ray start --address covers-head-svc:6379 --num-cpus 0 && exec pianofi serve --host 0.0.0.0 --ray-address auto
          env:
            - { name: PIANOFI_DEPLOY, value: "false" }
            - { name: PIANOFI_TOKEN, valueFrom: { secretKeyRef: { name: pianofi, key: token } } }
            - { name: RAY_AUTH_MODE, value: token }
            - { name: RAY_AUTH_TOKEN, valueFrom: { secretKeyRef: { name: pianofi, key: ray-token } } }
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: metrics, containerPort: 9464 }
          resources:
            requests: { cpu: 500m, memory: 2Gi }
            limits: { memory: 6Gi }
          startupProbe: { grpc: { port: 50051 }, periodSeconds: 5, failureThreshold: 120 }
          readinessProbe: { grpc: { port: 50051 } }
          livenessProbe: { tcpSocket: { port: 50051 } }
          volumeMounts: [{ name: objects, mountPath: /dev/shm }]
      volumes: [{ name: objects, emptyDir: { medium: Memory } }]
---
apiVersion: v1
kind: Service
metadata:
  name: covers
spec:
  selector: { app.kubernetes.io/name: covers-gateway }
  ports:
    - { name: grpc, port: 50051 }
    - { name: metrics, port: 9464 }
---
# Ray's own ports are open to Pianofi's pods and the KubeRay operator only; the gateway's two, to anyone.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: covers
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/part-of: pianofi }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: { matchLabels: { app.kubernetes.io/part-of: pianofi } }
        - namespaceSelector: {}
          podSelector: { matchLabels: { app.kubernetes.io/name: kuberay-operator } }
    - ports: [{ port: grpc }, { port: metrics }]
