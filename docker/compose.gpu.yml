# docker compose -f docker/compose.yml -f docker/compose.gpu.yml up -d
# Every replica gets the same first card. For several cards, copy the service with `device_ids`.
version: "3.8"

services:
  gpu:
    image: scaudit-fleet:cuda
    build: {context: .., dockerfile: docker/Dockerfile, target: cuda}
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
