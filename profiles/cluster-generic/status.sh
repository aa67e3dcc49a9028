#!/bin/sh
# Prints running, success or failed for the job whose id it is given.
# Snakemake submits a failed job again, so only a job that is known to have ended may fail.
job=${1%%;*} # sbatch adds the cluster's name where there are several
answer=$(squeue --noheader --states=all --format=state=%T --jobs="$job" 2>&1 || echo " (no state)")

case $answer in
  *state=COMPLETED*) echo success ;;
  *state=FAILED* | *state=CANCELLED* | *state=TIMEOUT* | *state=OUT_OF_MEMORY*) echo failed ;;
  *state=NODE_FAIL* | *state=BOOT_FAIL* | *state=DEADLINE* | *state=PREEMPTED*) echo failed ;;
  *state=*) echo running ;;
  *"Invalid job id"* | "") # it ended minutes ago, and only the accounts know how
    sacct --noheader --allocations --format=state --jobs="$job" | grep -q COMPLETED &&
      echo success || echo failed
    ;;
  *)
    echo "$answer" >&2
    echo running
    ;;
esac
