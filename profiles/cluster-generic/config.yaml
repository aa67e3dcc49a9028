# snakemake --profile profiles/cluster-generic all        (needs the extra `slurm`)
# For any scheduler: put its commands here and in status.sh.
# The submit command must print the job's id. For PBS:
#   qsub -l select=1:ncpus={threads}:mem={resources.mem_mb}mb -l walltime={resources.runtime}:00
executor: cluster-generic
cluster-generic-submit-cmd: >-
  sbatch --parsable --cpus-per-task={threads} --mem={resources.mem_mb}
  --time={resources.runtime} --output=.snakemake/cluster-%j.log
cluster-generic-cancel-cmd: scancel
cluster-generic-status-cmd: status.sh # beside this file; it sees a job that the scheduler killed
jobs: 100
cores: 4 # the most for one job
local-cores: 2
retries: 2 # each asks for more memory and time
latency-wait: 60
default-resources:
  runtime: 120 * attempt # minutes; searches work out their own
