from tagvote.files import write_json
from tagvote.report.provenance import provenance
from tagvote.workflow.job import job
from tagvote.workflow.loading import load_collection

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    recorded = provenance(
        load_collection(files.collection),
        params.settings,
        [*files.source, *params.files["paths"]],
        files.vectors,
        files.recall,
    )
    write_json(snakemake.output.provenance, recorded)
