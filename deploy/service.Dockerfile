# The image of the API and the workers. Build it from the repository's root: `make service-image`.
# BASE needs Python 3.11 or later with venv, and libseccomp2.
ARG BASE=python:3.12-slim
FROM ${BASE}

ENV PATH=/opt/venv/bin:$PATH
COPY pyproject.toml constraints.txt /opt/source/
RUN python3 -m venv /opt/venv \
    && python -c "import tomllib; p = tomllib.load(open('/opt/source/pyproject.toml', 'rb'))['project']; \
print(*p['dependencies'], *p['optional-dependencies']['science'], *p['optional-dependencies']['e2b'], sep='\n')" \
        > /opt/source/requirements.txt \
    && pip install --no-cache-dir --constraint /opt/source/constraints.txt --requirement /opt/source/requirements.txt

COPY README.md /opt/source/
COPY sgieval /opt/source/sgieval
RUN pip install --no-cache-dir --no-deps /opt/source \
    && useradd --uid 10001 --create-home --home-dir /data sgieval

USER 10001:10001
WORKDIR /data
# The local sandbox confines code with Landlock and seccomp, which need no privilege.
ENV SGIEVAL_HOME=/data SGIEVAL_SANDBOX=local
EXPOSE 8000
ENTRYPOINT ["sgieval"]
CMD ["serve", "--host", "0.0.0.0"]
