# Snakemake applies this profile to every run of the workflow.
rerun-incomplete: true # after a kill, redo the steps that were under way
scheduler: greedy # quick on thousands of jobs, and needs no solver
