# From the root of a clone: docker build -f deploy/Dockerfile -t giveway:0.1.0 .
FROM python:3.13-slim AS build
WORKDIR /src
COPY LICENSE README.md pyproject.toml setup.cfg setup.py ./
COPY cli cli
COPY core core
COPY hosts hosts
COPY job job
COPY plugins plugins
# Add any plugins of your own to this line.
RUN python -m venv /opt/giveway && /opt/giveway/bin/pip install --no-cache-dir ".[kubernetes]"

FROM python:3.13-slim
COPY --from=build /opt/giveway /opt/giveway
USER 65532:65532
ENTRYPOINT ["/opt/giveway/bin/giveway"]
