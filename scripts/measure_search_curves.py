from tagvote.collection.truth import GroundTruth
from tagvote.evaluation.theory import search_curves
from tagvote.files import write_parquet
from tagvote.neighbors.points import Points
from tagvote.workflow.job import job
from tagvote.workflow.loading import folder_of, load_collection, load_vectors

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    truth = GroundTruth.load(folder_of(files.truth))
    judged, concepts = (
        table[table["truth"].isin(params.truth)] for table in (truth.judged, truth.concepts)
    )
    points, tags = Points.of(load_vectors(files.vectors)), load_collection(files.collection).index
    write_parquet(
        snakemake.output.curves, search_curves(points, tags, judged, concepts, params.seed)
    )
