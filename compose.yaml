# Airflow with CeleryExecutor, for one workspace. docs/airflow.md says how to fill .env and start it.
name: netlift

x-airflow: &airflow
  build:
    context: .
    args:
      NETLIFT_UID: ${NETLIFT_UID:-1000}
  init: true
  restart: unless-stopped
  environment: &environment
    AIRFLOW__API__SECRET_KEY: ${AIRFLOW_SECRET:?Set it in .env}
    AIRFLOW__API_AUTH__JWT_SECRET: ${AIRFLOW_SECRET:?Set it in .env}
    AIRFLOW__CELERY__BROKER_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@redis:6379/0
    AIRFLOW__CELERY__EXTRA_CELERY_CONFIG: '{"imports": ["netlift.local_airflow.preloading"]}'
    AIRFLOW__CELERY__OPERATION_TIMEOUT: "30"
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
    AIRFLOW__CORE__EXECUTOR: CeleryExecutor
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: /airflow/passwords.json
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: admin:admin
    # More would only wait in Redis, where a long wait counts as a fault.
    AIRFLOW__CORE__MAX_ACTIVE_TASKS_PER_DAG: ${SHARD_WORKERS:-2}
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://airflow:${POSTGRES_PASSWORD:?Set it in .env}@postgres/airflow
    AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT: "30"
    # These are passed on only if they are set.
    AWS_ACCESS_KEY_ID:
    AWS_DEFAULT_REGION:
    AWS_ENDPOINT_URL:
    AWS_SECRET_ACCESS_KEY:
    AWS_SESSION_TOKEN:
    LABEL_API_KEY:
    NETLIFT_ALERT_URLS:
    NETLIFT_MEMORY_LIMIT:
    NETLIFT_PSEUDONYM_KEY:
  volumes:
    - airflow:/airflow
  depends_on: &set-up
    set-up:
      condition: service_completed_successfully

x-worker: &worker
  <<: *airflow
  # For a labelling key under any other name that `api_key_variable` gives it.
  env_file:
    - path: .env
      required: false
  volumes:
    - airflow:/airflow
    - ${NETLIFT_HOME:-./netlift-home}:/workspace
  depends_on:
    <<: *set-up
    api-server:
      condition: service_healthy

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
      POSTGRES_USER: airflow
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, airflow]
      interval: 5s
      retries: 20

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --requirepass, "${REDIS_PASSWORD:?Set it in .env}"]

  set-up:
    <<: *airflow
    restart: "no"
    environment:
      <<: *environment
      AIRFLOW_PASSWORD: ${AIRFLOW_PASSWORD:?Set it in .env}
    command:
      - sh
      - -ec
      - |
        umask 077
        python -c 'import json, os; print(json.dumps({"admin": os.environ["AIRFLOW_PASSWORD"]}))' > /airflow/passwords.json
        airflow db migrate
        airflow pools set netlift_writer 1 "One writer at a time"
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_started

  api-server:
    <<: *airflow
    command: [airflow, api-server]
    ports:
      - 127.0.0.1:8080:8080
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/api/v2/version')"]
      interval: 10s
      retries: 30

  scheduler:
    <<: *airflow
    command: [airflow, scheduler, --skip-serve-logs]

  dag-processor:
    <<: *airflow
    command: [airflow, dag-processor]

  # There is one of these. It runs every task but the shards.
  workspace-worker:
    <<: *worker
    command: [airflow, celery, worker, --queues, netlift_workspace, --concurrency, "1", --pid, /dev/shm/worker.pid]

  # With the lake on S3 and NETLIFT_PSEUDONYM_KEY set, these can do without /workspace.
  shard-worker:
    <<: *worker
    command: [airflow, celery, worker, --queues, default, --concurrency, "1", --pid, /dev/shm/worker.pid]
    deploy:
      replicas: ${SHARD_WORKERS:-2}

volumes:
  airflow:
  postgres:
