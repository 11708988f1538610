# Copy example.env to .env and fill it in, then: docker compose up --detach --build
name: easg

x-site: &site
  image: easg-leaderboard
  pull_policy: never
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  env_file: .env
  environment:
    EASG_DATABASE_URL: postgres://easg:${POSTGRES_PASSWORD:?set it in .env}@postgres/easg
    EASG_REDIS_URL: redis://redis:6379/0
  volumes:
    - files:/var/lib/easg
    - cache:/var/cache/easg
    - /tmp # on disk, because large uploads are spooled here
  logging: &logging
    driver: local

x-running: &running
  <<: *site
  restart: unless-stopped
  depends_on:
    prepare: { condition: service_completed_successfully }

services:
  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443", "443:443/udp"] # Caddy advertises HTTP/3
    environment:
      EASG_HOST: ${EASG_HOST:?set it in .env}
      EASG_TRUSTED_PROXIES: ${EASG_TRUSTED_PROXIES:-private_ranges}
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on:
      web: { condition: service_healthy }
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]
    logging: *logging

  prepare:
    <<: *site
    build: { context: .., dockerfile: docker/Dockerfile, target: site }
    pull_policy: build
    command: [prepare]
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *running
    deploy: { replicas: 2 }
    stop_grace_period: 35s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      timeout: 10s
      start_period: 30s

  worker:
    <<: *running
    command: [worker]
    deploy: { replicas: 2 }
    stop_grace_period: 6m # longer than EASG_SCORING_SECONDS
    healthcheck:
      test: [CMD, easg, manage, alive, worker]
      interval: 1m
      start_period: 30s

  scheduler:
    <<: *running
    command: [sweeper]
    healthcheck:
      test: [CMD, easg, manage, alive, sweeper]
      interval: 1m
      start_period: 30s

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: easg
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    shm_size: 256mb
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, easg]
      interval: 5s
      start_period: 30s
    logging: *logging

  # Holds only worker notifications, so it needs no persistence and no service depends on it.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --appendonly, "no"]
    healthcheck:
      test: [CMD, redis-cli, ping]
    logging: *logging

volumes:
  cache:
  certificates:
  database:
  files:
