# export REDIS_PASSWORD=$(openssl rand -hex 24) FLOWER_LOGIN=name:password
# docker compose -f docker/compose.yml up -d --scale cpu=4 --scale gpu=2
version: "3.8"

x-member: &member
  image: scaudit-fleet:cpu
  pull_policy: never
  init: true
  restart: unless-stopped
  depends_on: [redis, cpu]
  stop_grace_period: 60s
  environment: &environment
    SCAUDIT_FLEET_REDIS: redis://:${REDIS_PASSWORD:?Set REDIS_PASSWORD}@redis:6379/0

services:
  redis:
    image: redis:7.2
    restart: unless-stopped
    command:
      - redis-server
      - /etc/redis.conf
      - --requirepass
      - ${REDIS_PASSWORD:?Set REDIS_PASSWORD}
      - --maxmemory
      - ${REDIS_MAXMEMORY:-6gb}
    volumes: ["../config/redis.conf:/etc/redis.conf:ro", "redis:/data"]

  cpu:
    <<: *member
    # The one service that builds the image. Several that build one name at once can fail.
    build: {context: .., dockerfile: docker/Dockerfile, target: cpu}
    depends_on: [redis]
    command: [worker, --queue, cpu, --concurrency, "2"]
    healthcheck:
      test: [CMD, scaudit-fleet, doctor, --quick, --queue, cpu]
      start_period: 30s

  gpu:
    <<: *member
    command: [worker, --queue, gpu]
    volumes: ["models:/models"]
    healthcheck:
      test: [CMD, scaudit-fleet, doctor, --quick, --queue, gpu]
      start_period: 30s

  flower:
    <<: *member
    command: [flower, --address, 0.0.0.0]
    ports: ["127.0.0.1:5555:5555"]
    environment:
      <<: *environment
      FLOWER_BASIC_AUTH: ${FLOWER_LOGIN:?Set FLOWER_LOGIN to name:password}

  metrics:
    <<: *member
    command: [metrics, --address, 0.0.0.0]
    ports: ["127.0.0.1:9808:9808"]

volumes:
  redis:
  models:
