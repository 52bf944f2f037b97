# Deployments for a work pool, where `synthflow serve` on one host is not enough.
# From the repository's root:
#
#   export SYNTHFLOW_JOBS=$PWD      # the same folder, as the workers see it
#   prefect worker start --pool synthflow --type process --install-policy never
#   prefect deploy --prefect-file flows/prefect.yaml --all
#
# Prefect stores this file's values in clear. Set SYNTHFLOW_LEDGER_URL and every other password
# in the workers' own environment, never in `job_variables`.
name: synthflow

pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ $SYNTHFLOW_JOBS }}"

deployments:
  - name: randhie-nightly
    entrypoint: synthflow.flows.release.release_flow
    parameters: {job: flows/randhie-nightly.yaml}
    schedules:  # the job file must state the same
      - {cron: "0 2 * * *", timezone: Europe/Stockholm}
    work_pool: {name: synthflow}

  - name: randhie-nightly
    entrypoint: synthflow.flows.study.study_flow
    parameters: {job: flows/randhie-nightly.yaml}
    work_pool: {name: synthflow}
