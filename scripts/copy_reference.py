from pathlib import Path

from tagvote.formats.files import read_json
from tagvote.papers.reference import copy_reference
from tagvote.workflow.job import job

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    copy_reference(
        Path(params.folder),
        [files.metrics, files.provenance, *files.made],
        files.shown,
        read_json(files.about),
        params.catalogue,
        params.left_out,
    )
