# The API, workers and Redis. Copy env.example to .env in this folder, fill it in, and run `docker compose up -d`.

x-sgieval: &sgieval
  image: ${SERVICE_IMAGE:-sgieval}
  env_file: .env
  environment:
    SGIEVAL_API_KEYS: ${SGIEVAL_API_KEYS:?Set SGIEVAL_API_KEYS in .env}
    SGIEVAL_REDIS_URL: redis://:${REDIS_PASSWORD:?Set REDIS_PASSWORD in .env}@redis:6379/0
  depends_on:
    redis:
      condition: service_healthy
  init: true
  restart: unless-stopped
  stop_grace_period: 40s # More than SGIEVAL_DRAIN_SECONDS.
  read_only: true
  tmpfs: ["/tmp:exec,mode=1777"] # Submitted code's files.
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  api:
    <<: *sgieval
    build:
      context: ..
      dockerfile: deploy/service.Dockerfile
      args:
        BASE: ${BASE:-python:3.12-slim}
    ports: ["${LISTEN:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
      interval: 5s
      timeout: 15s
      start_period: 60s

  worker:
    <<: *sgieval
    command: [worker, --heartbeat, /tmp/alive]
    volumes: ["models:/data"]
    deploy:
      replicas: ${WORKERS:-2}
    healthcheck:
      test: [CMD-SHELL, "find /tmp/alive -newermt '-20 seconds' | grep -q ."]
      interval: 5s
      start_period: 60s

  redis:
    image: ${REDIS_IMAGE:-redis:7-alpine}
    # `always`, so that a job is on disk before its 202 is sent.
    command: [redis-server, --dir, /data, --appendonly, "yes", --appendfsync, always, --save, "",
              --maxmemory, "${REDIS_MEMORY:-4gb}", --maxmemory-policy, noeviction, --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes: ["redis:/data"]
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 30

volumes:
  redis:
  models:
