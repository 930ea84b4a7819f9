FROM python:3.11-slim-bookworm

# The owner of the workspace on the host.
ARG NETLIFT_UID=1000

# For `entire:` sources.
RUN apt-get update && apt-get install --yes --no-install-recommends git && rm -rf /var/lib/apt/lists/*

RUN --mount=type=bind,target=/source \
	--mount=type=cache,target=/root/.cache/pip \
	pip install --constraint /source/constraints.txt "/source[cluster,s3]" \
	&& useradd --create-home --no-log-init --uid "${NETLIFT_UID}" netlift \
	&& install --directory --owner netlift /airflow /workspace

COPY dags /opt/netlift/dags

ENV AIRFLOW_HOME=/airflow
ENV AIRFLOW__CORE__DAGS_FOLDER=/opt/netlift/dags
ENV AIRFLOW__CORE__LOAD_EXAMPLES=False
ENV NETLIFT_HOME=/workspace

USER netlift

WORKDIR /workspace

CMD ["netlift", "--help"]
