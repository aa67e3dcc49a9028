import pandas as pd

from tagvote.collection.assembly import assemble
from tagvote.collection.listing import Listing
from tagvote.workflow.job import job
from tagvote.workflow.loading import folder_of

with job(snakemake):
    listing = Listing.load(folder_of(snakemake.input.listing))
    shards = [pd.read_parquet(path) for path in snakemake.input.inspected]
    inspected = pd.concat(shards, ignore_index=True) if shards else None
    assemble(listing, inspected, snakemake.params.reader).save(folder_of(snakemake.output))
