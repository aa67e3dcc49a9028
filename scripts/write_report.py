from tagvote.formats.files import write_json, write_text
from tagvote.papers.provenance import provenance
from tagvote.papers.report_page import report_page
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    collection, sources = load_collection(files.collection), [*files.source, *params.files["paths"]]
    recorded = provenance(collection, params.settings, sources, files.vectors, files.recall)
    write_json(snakemake.output.provenance, recorded)
    page = report_page(
        collection, recorded, params.catalogue, files.shown, files.figures, params.left_out
    )
    write_text(snakemake.output.page, page)
