# The services, on KubeRay. gateway.yaml puts the gRPC front door before them.
# kubectl create secret generic pianofi --from-literal=token=... --from-literal=ray-token=...
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: covers
spec:
  serveConfigV2: |
    proxy_location: HeadOnly  # KubeRay checks the proxy's health; no application has a route on it
    applications:
      - { name: pianofi-router, route_prefix: null, import_path: "pianofi.workflows.deployment:build", args: { service: router } }
      - { name: pianofi-reranker, route_prefix: null, import_path: "pianofi.workflows.deployment:build", args: { service: reranker } }
      - { name: pianofi-publisher, route_prefix: null, import_path: "pianofi.workflows.deployment:build", args: { service: publisher } }
      - name: pianofi-listener
        route_prefix: null
        import_path: pianofi.workflows.deployment:build
        args: { service: listener, deployments: { listener: { replicas: 2, max_replicas: 8, cpus: 1 } } }
      - name: pianofi-amt-apc
        route_prefix: null
        import_path: pianofi.workflows.deployment:build
        args: { service: amt-apc, deployments: { amt-apc: { replicas: 1, max_replicas: 4, cpus: 1 } } }
      - name: pianofi-picogen
        route_prefix: null
        import_path: pianofi.workflows.deployment:build
        args: { service: picogen, deployments: { picogen: { replicas: 1, max_replicas: 4, cpus: 1 } } }
      - name: pianofi-etude
        route_prefix: null
        import_path: pianofi.workflows.deployment:build
        args: { service: etude, deployments: { etude: { replicas: 2, max_replicas: 8, cpus: 1 } } }
  rayClusterConfig:
    enableInTreeAutoscaling: true
    headGroupSpec:
      rayStartParams: { num-cpus: "1" }
      template: &node
        metadata:
          labels: { app.kubernetes.io/part-of: pianofi }
        spec:
          enableServiceLinks: false # their variables could be read as PIANOFI_* settings
          securityContext: { runAsNonRoot: true, runAsUser: 10001 }
          containers:
            - name: ray
              image: pianofi
              imagePullPolicy: IfNotPresent
              env:
                - { name: RAY_AUTH_MODE, value: token }
                - { name: RAY_AUTH_TOKEN, valueFrom: { secretKeyRef: { name: pianofi, key: ray-token } } }
              resources:
                requests: { cpu: "4", memory: 8Gi }
                limits: { cpu: "4", memory: 8Gi }
              readinessProbe: { tcpSocket: { port: 52365 }, initialDelaySeconds: 10 }
              livenessProbe: { tcpSocket: { port: 52365 }, initialDelaySeconds: 60, failureThreshold: 6 }
    workerGroupSpecs:
      - groupName: cpu
        replicas: 2
        minReplicas: 2
        maxReplicas: 7
        rayStartParams: {}
        template: *node
