# Methods against each other: on the collection's own tags, and on the survey's three tasks.


VOTERS = comparison.voters  # results/<collection> of the one that votes, if that is another
PROTOCOL = settings.survey.model_dump(include={"test_share", "test_photos"})
TESTED = min(settings.survey.test_photos, setup.outline.photos // (1 if VOTERS else 2))
SURVEY_MB = 600 + needs.neighbors_mb(TESTED, comparison.ks[-1])


rule compare_methods:
    """Lee's experiments for the leaderboard, where every method follows both owner rules."""
    input:
        collection=files_in(RESULTS / "collection"),
        truth=files_in(RESULTS / "truth"),
        vectors=RESULTS / "features/{feature}.npy",
        scores=RESULTS / "relevance/{feature}/auto" / f"k{setup.auto_k}.parquet",
        ablations=RESULTS / "auto/{feature}/ablations.parquet",
    output:
        estimates=RESULTS / "estimates/compared/{feature}.parquet",
    log:
        LOGS / "compare_methods/{feature}.log",
    conda:
        "../envs/base.yaml"
    threads: needs.threads
    resources:
        mem_mb=needs.memory(3, vectors=6, extra_mb=400 + needs.neighbors_mb(10_000, setup.ks[-1])),
    params:
        methods=lambda wildcards: comparison.to_compare(wildcards.feature),
        ks=setup.ks,
        k=setup.auto_k,
        same_rules=comparison.same_rules,
        test_photos=settings.lee.test_photos,
        bootstrap=BOOTSTRAP,
        code=lambda wildcards: code(
            "compare_methods", *method_modules(comparison.to_compare(wildcards.feature))
        ),
    script:
        "../scripts/compare_methods.py"


rule run_survey:
    """Assignment, refinement and retrieval, by every method."""
    input:
        collection=files_in(RESULTS / "collection"),
        truth=files_in(RESULTS / "truth"),
        voters=files_in(VOTERS / "collection") if VOTERS else [],
        vectors=RESULTS / "features/{feature}.npy",
        voters_vectors=[VOTERS / "features/{feature}.npy"] if VOTERS else [],
    output:
        estimates=RESULTS / "estimates/survey/{feature}.parquet",
    log:
        LOGS / "run_survey/{feature}.log",
    priority: 1  # the longest job
    conda:
        "../envs/base.yaml"
    threads: needs.threads
    resources:
        mem_mb=needs.memory(tables=60, vectors=8, extra_mb=SURVEY_MB),  # dense photos × words
    params:
        protocol=PROTOCOL,
        compared={"methods": comparison.methods, "ks": comparison.ks, "k": setup.auto_k},
        bootstrap=BOOTSTRAP,
        code=code("run_survey", *method_modules(comparison.methods)),
    script:
        "../scripts/run_survey.py"


rule run_sweeps:
    """The same tasks with fewer voters, other seeds and planted noise."""
    input:
        collection=files_in(RESULTS / "collection"),
        truth=files_in(RESULTS / "truth"),
        voters=files_in(VOTERS / "collection") if VOTERS else [],
        vectors=RESULTS / f"features/{comparison.features[0]}.npy",
        voters_vectors=[VOTERS / f"features/{comparison.features[0]}.npy"] if VOTERS else [],
    output:
        estimates=RESULTS / "estimates/sweeps.parquet",
    log:
        LOGS / "run_sweeps.log",
    conda:
        "../envs/base.yaml"
    threads: needs.threads
    resources:
        mem_mb=needs.memory(tables=6, vectors=6, extra_mb=SURVEY_MB),
    params:
        protocol=PROTOCOL,
        compared={"methods": comparison.swept_methods, "ks": comparison.ks, "k": setup.auto_k},
        sweeps=comparison.sweeps,
        bootstrap=BOOTSTRAP,
        code=code("run_sweeps", *method_modules(comparison.swept_methods)),
    script:
        "../scripts/run_sweeps.py"


rule list_survey:
    """Who votes, who is tested and on what, for those who bring their own scores."""
    input:
        collection=files_in(RESULTS / "collection"),
        truth=files_in(RESULTS / "truth"),
        voters=files_in(VOTERS / "collection") if VOTERS else [],
    output:
        photos=REPORTS / "survey/photos.csv",
        concepts=REPORTS / "survey/concepts.csv",
        tags=REPORTS / "survey/tags.csv",
    log:
        LOGS / "list_survey.log",
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(tables=3),
    params:
        protocol=PROTOCOL,
        bootstrap=BOOTSTRAP,
        code=code("list_survey"),
    script:
        "../scripts/list_survey.py"


rule survey_split:
    input:
        expand(REPORTS / "survey/{name}.csv", name=["photos", "concepts", "tags"]),


rule evaluate_own_scores:
    """A user's files of scores, on the same resamples as every method."""
    input:
        collection=files_in(RESULTS / "collection"),
        truth=files_in(RESULTS / "truth"),
        voters=files_in(VOTERS / "collection") if VOTERS else [],
    output:
        estimates=RESULTS / "estimates/own_scores.parquet",
    log:
        LOGS / "evaluate_own_scores.log",
    priority: 2  # a fault in a file should show early
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(tables=8),
    params:
        names=list(setup.given.scores),
        files=verbatim(watched(*setup.given.scores.values())),
        protocol=PROTOCOL,
        bootstrap=BOOTSTRAP,
        code=code("evaluate_own_scores"),
    script:
        "../scripts/evaluate_own_scores.py"
