import pandas as pd

from tagvote.collection.inspection import inspect_photos
from tagvote.files import write_parquet
from tagvote.parallel import shard
from tagvote.workflow.job import job

with job(snakemake):
    photos = pd.read_parquet(snakemake.input.listing[0], columns=["archive", "path"])
    rows = shard(len(photos), int(snakemake.wildcards.shard), snakemake.params.shards)
    inspected = inspect_photos(photos.iloc[rows], snakemake.params.cache, snakemake.threads)
    write_parquet(snakemake.output.inspected, inspected)
