from tagvote.neighbors.points import OwnerRules
from tagvote.neighbors.shards import merge_tables, write_table
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_owner_rules

with job(snakemake):
    rules = OwnerRules(**load_owner_rules(snakemake.input.collection, snakemake.params.table))
    merged = merge_tables(snakemake.input.parts, snakemake.params.table["k"], rules)
    write_table(snakemake.output.neighbors, merged, snakemake.threads)
