from pathlib import Path

from tagvote.features.pretrained import copy_network
from tagvote.workflow.job import job

with job(snakemake):
    setting = f"{snakemake.wildcards.feature}.model"
    copy_network(*snakemake.params.network, Path(snakemake.output.folder), setting)
