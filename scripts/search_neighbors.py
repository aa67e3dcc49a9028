from tagvote.neighbors.points import OwnerRules
from tagvote.neighbors.search import search
from tagvote.neighbors.shards import shard_points, write_table
from tagvote.workflow.job import job, notice_few_voters
from tagvote.workflow.job_inputs import load_owner_rules, load_vectors

with job(snakemake):
    params, wildcards, threads = snakemake.params, snakemake.wildcards, snakemake.threads
    queries, database = shard_points(
        load_vectors(snakemake.input.vectors),
        params.table["queries"],
        params.seed,
        (int(wildcards.shard), params.shards),
        (int(wildcards.get("part", 0)), params.parts),
    )
    rules = OwnerRules(**load_owner_rules(snakemake.input.collection, params.table))
    if rules.owners is not None and int(wildcards.shard) == 0 and params.parts == 1:
        notice_few_voters(params.table["k"], rules.most_voters(database))
    memory_mb = snakemake.resources.candidates_mb
    table = search(queries, database, params.table["k"], rules, threads, memory_mb)
    write_table(snakemake.output.neighbors, table, threads)
