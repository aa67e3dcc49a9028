from tagvote.papers.results import make_item
from tagvote.workflow.job import job

with job(snakemake):
    for task in snakemake.params.tasks:
        make_item(**task)
