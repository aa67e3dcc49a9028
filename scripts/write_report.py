from tagvote.formats.files import write_json, write_text
from tagvote.papers.report import contents, provenance, report_page
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    collection, sources = load_collection(files.collection), [*files.source, *params.files["paths"]]
    recorded = provenance(collection, params.settings, sources, files.vectors, files.recall)
    write_json(snakemake.output.provenance, recorded)
    report = contents(files.shown, params.left_out)
    write_text(snakemake.output.page, report_page(report, collection, recorded, files.figures))
