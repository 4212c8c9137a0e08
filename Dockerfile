# One image for every command. By default it serves green.
FROM python:3.12.12-slim-bookworm AS base

FROM base AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
COPY requirements.txt .
RUN python -m venv /opt/venv && /opt/venv/bin/pip install --no-deps -r requirements.txt
COPY . .
RUN /opt/venv/bin/pip install --no-deps . && /opt/venv/bin/pip check

FROM base
RUN useradd --uid 10001 --create-home agent && install -d -o agent /data
COPY --from=build /opt/venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1 RUNS_DIR=/data/runs HF_HOME=/data/models
USER 10001
WORKDIR /data
EXPOSE 9009
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:9009/.well-known/agent-card.json')"]
ENTRYPOINT ["gaia-agent"]
CMD ["serve", "green", "--host", "0.0.0.0"]
