# snakemake --profile profiles/cluster-generic all        (needs the extra `slurm`)
# For any scheduler: put its commands here. The submit command must print the job's id. For PBS:
#   qsub -l select=1:ncpus={threads}:mem={resources.mem_mb}mb -l walltime={resources.runtime}:00
executor: cluster-generic
cluster-generic-submit-cmd: >-
  sbatch --parsable --cpus-per-task={threads} --mem={resources.mem_mb}
  --time={resources.runtime} --output=.snakemake/cluster-%j.log
cluster-generic-cancel-cmd: scancel
# Without this Snakemake cannot tell that the scheduler has killed a job. It prints running,
# success or failed for the id that it is given.
cluster-generic-status-cmd: >-
  sh -c 'case $(squeue --noheader --states=all --format=%T --jobs="$0") in
  COMPLETED) echo success;; PENDING|CONFIGURING|RUNNING|COMPLETING|SUSPENDED) echo running;;
  *) echo failed;; esac'
jobs: 100
cores: 4 # the most for one job
local-cores: 2
retries: 2 # each asks for more memory and time
latency-wait: 60
group-components: [report=30] # figures and tables share one job,
resources: [report_items=2] # which makes two at a time, and asks for their sum
default-resources:
  runtime: 120 * attempt # minutes; searches and figures work out their own
