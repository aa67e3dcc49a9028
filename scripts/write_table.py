from tagvote.papers.results import Results
from tagvote.papers.tables import save_table
from tagvote.workflow.job import job

with job(snakemake):
    item, output = snakemake.params.item, snakemake.output
    results = Results(dict(snakemake.input.items()), snakemake.params.context, item)
    table = results.make(snakemake.wildcards.item)
    save_table(table, item["title"], results.stamp, output.csv, output.md, output.tex, output.shown)
