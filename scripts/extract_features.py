from tagvote.features.extraction import extract
from tagvote.formats.files import write_rows
from tagvote.parallel import shard
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection

with job(snakemake):
    params = snakemake.params
    photos = load_collection(snakemake.input.collection).photos
    rows = shard(len(photos), int(snakemake.wildcards.shard), params.shards)
    vectors = extract(
        snakemake.wildcards.feature,
        photos.iloc[rows],
        params.settings,
        str(snakemake.input.network or snakemake.input.model) or None,
        params.cache,
        snakemake.threads,
    )
    write_rows(snakemake.output.vectors, len(vectors), [vectors if len(rows) else vectors[:, None]])
