# The image in which the `docker` sandbox runs submitted code. `make sandbox-image` builds it.
# BASE needs python3 with venv. sgieval sends its own runner at each start, so none is installed here.
ARG BASE=python:3.12-slim
FROM ${BASE}

ARG STACK=science
COPY stacks/${STACK}.txt /opt/requirements.txt
RUN python3 -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir --prefer-binary --requirement /opt/requirements.txt
ENV PATH=/opt/venv/bin:$PATH

USER 65534:65534
