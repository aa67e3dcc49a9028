from pathlib import Path

from tagvote.features.pretrained import fetch_model
from tagvote.workflow.job import job

with job(snakemake):
    fetch_model(snakemake.params.model, snakemake.params.revision, Path(snakemake.output.folder))
