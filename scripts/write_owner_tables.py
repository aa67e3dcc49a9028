import pandas as pd

from tagvote.files import write_csv, write_parquet
from tagvote.report import owner_tables
from tagvote.workflow.job import job
from tagvote.workflow.loading import load_collection

with job(snakemake):
    files, output, params = snakemake.input, snakemake.output, snakemake.params
    collection, verdicts = load_collection(files.collection), pd.read_parquet(files.verdicts)
    suggestions, pairs = pd.read_parquet(files.suggestions), pd.read_parquet(files.pairs)
    write_csv(output.tags, owner_tables.tags_table(collection, verdicts))
    write_csv(output.suggestions, owner_tables.suggestions_table(collection, suggestions))
    write_csv(output.reliable, owner_tables.reliable_table(collection, pairs))
    write_csv(output.skipped, collection.skipped[["image", "reason"]])
    record = owner_tables.record(collection, verdicts, params.source, params.has_embeddings)
    write_parquet(output.record, record)
