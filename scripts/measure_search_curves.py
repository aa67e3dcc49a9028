from tagvote.io.files import write_parquet
from tagvote.neighbors.points import Points
from tagvote.papers.lee_model import search_curves
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection, load_truth, load_vectors

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    truth = load_truth(files.truth)
    judged, concepts = (
        table[table["truth"].isin(params.truth)] for table in (truth.judged, truth.concepts)
    )
    points, tags = Points.of(load_vectors(files.vectors)), load_collection(files.collection).index
    write_parquet(
        snakemake.output.curves, search_curves(points, tags, judged, concepts, params.seed)
    )
