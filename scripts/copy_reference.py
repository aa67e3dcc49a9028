from pathlib import Path

from tagvote.formats.files import read_json
from tagvote.papers.paper import write_paper
from tagvote.papers.report import contents, copy_reference
from tagvote.workflow.job import job

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    copied = [files.metrics, files.provenance, *files.figures, *files.tables]
    report = contents(files.shown, params.left_out)
    copy_reference(report, read_json(files.about), copied, Path(params.folder))
    write_paper(Path(params.folder).parent)
