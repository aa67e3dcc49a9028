from tagvote.features.meanings import word_meanings
from tagvote.formats.files import write_rows
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection

with job(snakemake):
    params = snakemake.params
    meanings = word_meanings(
        snakemake.wildcards.feature,
        load_collection(snakemake.input.collection).spellings.tolist(),
        params.settings,
        str(snakemake.input.network or snakemake.input.model),
        params.cache,
        snakemake.threads,
    )
    write_rows(snakemake.output.meanings, len(meanings), [meanings])
