# One image for Ray's heads and workers and for the MLflow server. See docs/guides/kubernetes.md.
FROM python:3.14-slim-bookworm

# An index that has torch's CPU build saves several GB of CUDA libraries.
ARG PIP_EXTRA_INDEX_URL

# Ray and MLflow report usage unless told not to, and Ray reports once even then.
ENV RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:1 \
    MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI=""

RUN useradd --uid 1000 --user-group --create-home tiltyard

# The libraries get a layer of their own, which a change to Tiltyard's sources leaves as it is.
COPY pyproject.toml constraints.txt /src/
RUN python -c 'import tomllib; project = tomllib.load(open("/src/pyproject.toml", "rb"))["project"]; \
print(*project["dependencies"], *project["optional-dependencies"]["postgres"], sep="\n")' >/src/requirements.txt \
    && pip install --no-cache-dir --constraint /src/constraints.txt --requirement /src/requirements.txt

COPY . /src/
RUN pip install --no-cache-dir --no-deps /src

USER 1000:1000
WORKDIR /home/tiltyard

# Without this file, a Ray head probes the metadata addresses of cloud providers.
RUN echo '{}' >ray_bootstrap_config.yaml

# The cache is the user's own and stays writable, as a node with another CPU model compiles again.
RUN python /src/k8s/compile_kernels.py

CMD ["tiltyard", "--help"]
