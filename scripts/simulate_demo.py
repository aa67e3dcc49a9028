from tagvote.readers.demo_simulation import simulate
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import folder_of

with job(snakemake):
    simulate(folder_of(snakemake.output), **snakemake.params.demo, seed=snakemake.params.seed)
