# docker build -f deploy/Dockerfile -t pianofi .
# For CUDA, pass --build-arg TORCH_INDEX=https://pypi.org/simple
FROM python:3.12-slim
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu

# KubeRay's own probes of the Ray nodes call wget. FluidSynth makes audio and pages.
RUN apt-get update && apt-get install -y --no-install-recommends wget libfluidsynth3 && rm -rf /var/lib/apt/lists/*
COPY constraints.txt /source/
RUN pip install --no-cache-dir --index-url "$TORCH_INDEX" "$(grep '^torch==' /source/constraints.txt)"
COPY pyproject.toml README.md LICENSE /source/
COPY pianofi /source/pianofi
COPY services /source/services
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[serve]" && rm -r /source

RUN useradd --create-home --uid 10001 pianofi
USER 10001
WORKDIR /home/pianofi
# For `ray start` in this image: no usage reports, and no requests to cloud metadata addresses.
ENV RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL="" RAY_worker_niceness=0 OMP_NUM_THREADS=1
RUN echo '{}' > ray_bootstrap_config.yaml

EXPOSE 50051 9464
CMD ["pianofi", "serve", "--host", "0.0.0.0"]
