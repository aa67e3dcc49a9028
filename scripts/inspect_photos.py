import pandas as pd

from tagvote.collection.photos import are_private
from tagvote.features.inspection import inspect_photos, make_thumbnails
from tagvote.formats.files import write_parquet
from tagvote.parallel import shard
from tagvote.workflow.job import job

with job(snakemake):
    params = snakemake.params
    listed = pd.read_parquet(snakemake.input.listing[0]).filter(
        ["image", "archive", "path", "rotation", "private"]
    )
    rows = shard(len(listed), int(snakemake.wildcards.shard), params.shards)
    photos = listed.iloc[rows].reset_index(drop=True)
    inspected = inspect_photos(photos, params.cache, snakemake.threads)
    if params.thumbnails:
        public = photos.join(inspected)[~are_private(photos)]
        make_thumbnails(public, params.thumbnails, snakemake.threads)
    write_parquet(snakemake.output.inspected, inspected)
