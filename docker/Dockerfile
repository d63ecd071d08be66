# From the repository's root:
#   docker build -f docker/Dockerfile --target cpu  -t scaudit-fleet:cpu  .
#   docker build -f docker/Dockerfile --target cuda -t scaudit-fleet:cuda .
FROM python:3.12-slim AS base
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/src/constraints.txt HF_HOME=/models
RUN useradd --uid 10001 --create-home scaudit && install -d -o scaudit /models
COPY constraints.txt /src/
VOLUME /models
ENTRYPOINT ["scaudit-fleet"]

# PyPI's torch brings the libraries of CUDA 13, so the host needs only an NVIDIA driver of 580 or newer.
FROM base AS cuda
# Without a card, a worker then takes no work and says why, where "auto" would quietly use the CPU.
ENV SCAUDIT_FLEET_DEVICE=cuda
# GKE mounts the driver here, and sets no path to it.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64 PATH=$PATH:/usr/local/nvidia/bin
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
RUN pip install 'torch<2.15'
COPY . /src
RUN pip install /src
USER 10001

FROM base AS cpu
RUN pip install 'torch<2.15' --index-url https://download.pytorch.org/whl/cpu --extra-index-url https://pypi.org/simple
COPY . /src
RUN pip install /src
USER 10001
