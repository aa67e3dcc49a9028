from pathlib import Path

from tagvote.features.pretrained import copy_network
from tagvote.features.registry import ENCODERS
from tagvote.workflow.job import job

with job(snakemake):
    feature, folder = snakemake.wildcards.feature, Path(snakemake.output.folder)
    copy_network(
        ENCODERS[feature].pretrained, *snakemake.params.network, folder, f"{feature}.model"
    )
