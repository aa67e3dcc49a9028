from tagvote.formats.files import write_parquet
from tagvote.neighbors.points import Points
from tagvote.papers.lee_model import search_curves
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection, load_truth, load_vectors

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    truth, tags = load_truth(files.truth), load_collection(files.collection).index
    judged, concepts = (
        table[table["truth"].isin(params.truth)] for table in (truth.judged, truth.concepts)
    )
    for vectors, curves in zip(files.vectors, snakemake.output.curves, strict=True):
        points = Points.of(load_vectors(vectors))
        write_parquet(curves, search_curves(points, tags, judged, concepts, params.seed))
