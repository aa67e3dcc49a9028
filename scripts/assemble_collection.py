import pandas as pd

from tagvote.collection.listing import assemble
from tagvote.formats.stage_files import read_listing, write_collection
from tagvote.readers.registry import READERS
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import folder_of

with job(snakemake):
    listing = read_listing(folder_of(snakemake.input.listing))
    shards = [pd.read_parquet(path) for path in snakemake.input.inspected]
    inspected = pd.concat(shards, ignore_index=True) if shards else None
    params = snakemake.params
    collection = assemble(listing, inspected, READERS[params.reader].caveat, params.needs_votes)
    write_collection(folder_of(snakemake.output), collection)
