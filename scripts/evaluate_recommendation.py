from pathlib import Path

from tagvote.evaluation.estimates import Bootstrap, write_estimates
from tagvote.evaluation.lee import choose_test_photos, evaluate_recommendations, recommend
from tagvote.formats.files import write_parquet
from tagvote.methods.folksonomy import Folksonomy
from tagvote.neighbors.points import OwnerRules, Points
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection, load_owner_rules, load_truth, load_vectors

with job(snakemake):
    files, params, output = snakemake.input, snakemake.params, snakemake.output
    collection, bootstrap = load_collection(files.collection), Bootstrap(**params.bootstrap)
    tags, concepts = collection.index, load_truth(files.truth).concepts
    test = choose_test_photos(tags, params.test_photos, bootstrap.seed)
    rules = OwnerRules(**load_owner_rules(files.collection, params.rules))
    for place, path in enumerate(map(Path, files.vectors)):
        points = Points.of(load_vectors(path))
        voters = Folksonomy(points, tags, rules, None, bootstrap.seed, snakemake.threads)
        found = recommend(voters, collection.tags, test, params.methods, params.ks)
        estimates = evaluate_recommendations(
            path.stem, found, test, bootstrap, collection.owners, concepts
        )
        write_parquet(output.recommended[place], found)
        write_estimates(output.estimates[place], estimates)
