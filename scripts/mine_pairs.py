from tagvote.formats.files import write_parquet
from tagvote.methods.reliable_pairs import mine_pairs, rare_limit
from tagvote.neighbors.shards import query_rows, read_table
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection

with job(snakemake):
    collection, kennedy = load_collection(snakemake.input.collection), snakemake.params.kennedy
    pairs = mine_pairs(
        collection,
        query_rows(len(collection), kennedy["queries"], snakemake.params.seed),
        read_table(snakemake.input.neighbors),
        kennedy["neighbors"],
        kennedy["max_distance"],
        rare_limit(len(collection), kennedy["rare_share"], kennedy["rare_count"]),
        snakemake.threads,
    )
    write_parquet(snakemake.output.pairs, pairs)
