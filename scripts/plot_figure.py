from tagvote.papers.results import Results
from tagvote.papers.style import save_figure
from tagvote.workflow.job import job

with job(snakemake):
    results = Results(
        dict(snakemake.input.items()), snakemake.params.context, snakemake.params.item
    )
    save_figure(results.make(snakemake.wildcards.item), results.stamp, snakemake.output)
