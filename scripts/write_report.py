from tagvote.io.files import read_json, write_text
from tagvote.papers.report_page import report_page
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    page = report_page(
        load_collection(files.collection),
        read_json(files.provenance),
        params.catalogue,
        files.shown,
        params.left_out,
    )
    write_text(snakemake.output.page, page)
