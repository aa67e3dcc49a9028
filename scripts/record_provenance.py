from tagvote.io.files import write_json
from tagvote.papers.provenance import provenance
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection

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
