# snakemake --profile profiles/slurm all        (needs the extra `slurm`)
executor: slurm
jobs: 100
cores: 4 # the most for one job
local-cores: 2
retries: 2 # each asks for more memory and time
latency-wait: 60
# These two suit a cluster without an accounting database. With one, remove them and add
# slurm_account (and slurm_partition, if the default will not do) to default-resources.
slurm-status-command: squeue
slurm-no-account: true
default-resources:
  runtime: 120 * attempt # minutes; searches work out their own
