# docker compose up --build --wait, then see docs/reference/agentbeats.md for a request to send.
name: gaia-agent

x-server: &server
  build: .
  init: true
  read_only: true
  tmpfs: ["/tmp:exec,size=2g", "/home/agent:uid=10001,size=256m"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - import urllib.request as u; u.urlopen('http://127.0.0.1:9009/.well-known/agent-card.json')
    interval: 5s
    timeout: 5s
    start_period: 60s

services:
  green:
    <<: *server
    command: [serve, green, --host, 0.0.0.0, --card-url, "http://127.0.0.1:9009/"]
    ports: ["127.0.0.1:9009:9009"]
    environment: # green calls no model, so it gets no model's key
      A2A_TOKEN: ${A2A_TOKEN:-}
      A2A_PARTICIPANT_TOKEN: ${A2A_TOKEN:-}
      HF_TOKEN: ${HF_TOKEN:-}
    volumes: ["green:/data"] # holds the references, so it is not shared with purple
    depends_on:
      purple: { condition: service_healthy }
    deploy:
      resources:
        limits: { cpus: "1", memory: 2g, pids: 512 }

  purple:
    <<: *server
    command: [serve, purple, --host, 0.0.0.0, --card-url, "http://127.0.0.1:9019/"]
    ports: ["127.0.0.1:9019:9009"]
    env_file: [{ path: .env, required: false }]
    environment:
      A2A_TOKEN: ${A2A_TOKEN:-}
      SOLVER: ${SOLVER:-arithmetic}
      RUNS_DIR: /data/runs
    volumes: ["purple:/data"]
    deploy:
      resources:
        limits: { cpus: "2", memory: 8g, pids: 2048 }

volumes:
  green:
  purple:
