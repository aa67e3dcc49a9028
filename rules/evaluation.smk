# The papers' experiments. Each stores its estimates with their bootstrap replicates.
# They are quick beside the start of a job, so one job takes all features.


rule evaluate_scores:
    """Relevance, refinement and retrieval, for each of Lee's methods, k and truth."""
    input:
        collection=files_in(RESULTS / "collection"),
        truth=files_in(RESULTS / "truth"),
        scores=expand(
            RESULTS / "relevance/{feature}/{method}/k{k}.parquet",
            feature=FEATURES,
            method=FAMILIES[VOTING],
            k=setup.ks,
        ),
    output:
        estimates=expand(RESULTS / "estimates/voting_scores/{feature}.parquet", feature=FEATURES),
    log:
        LOGS / "evaluate_scores.log",
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(tables=3),
    params:
        bootstrap=BOOTSTRAP,
        code=code("evaluate_scores"),
    script:
        "../scripts/evaluate_scores.py"


rule evaluate_recommendation:
    """Recommend tags for test photos that are taken out of the collection."""
    input:
        collection=files_in(RESULTS / "collection"),
        truth=files_in(RESULTS / "truth"),
        vectors=expand(RESULTS / "features/{feature}.npy", feature=FEATURES),
    output:
        recommended=expand(RESULTS / "recommendations/voting/{feature}.parquet", feature=FEATURES),
        estimates=expand(
            RESULTS / "estimates/voting_recommendations/{feature}.parquet", feature=FEATURES
        ),
    log:
        LOGS / "evaluate_recommendation.log",
    conda:
        "../envs/base.yaml"
    threads: needs.threads
    resources:
        mem_mb=needs.memory(tables=2, vectors=6, extra_mb=400),
    params:
        methods=FAMILIES[VOTING],
        ks=setup.ks,
        rules=setup.rules_of(VOTING),
        test_photos=settings.lee.test_photos,
        bootstrap=BOOTSTRAP,
        code=code("evaluate_recommendation", *method_modules(FAMILIES[VOTING])),
    script:
        "../scripts/evaluate_recommendation.py"


rule control_lee:
    """Lee's experiments again, on shuffled vectors."""
    input:
        collection=files_in(RESULTS / "collection"),
        truth=files_in(RESULTS / "truth"),
        vectors=expand(RESULTS / "features/{feature}.npy", feature=SINGLE_FEATURES),
    output:
        estimates=RESULTS / "estimates/lee_controls.parquet",
    log:
        LOGS / "control_lee.log",
    conda:
        "../envs/base.yaml"
    threads: needs.threads
    resources:
        mem_mb=needs.memory(2, vectors=7, extra_mb=400 + needs.neighbors_mb(10_000, setup.ks[-1])),
    params:
        ks=sorted({setup.k, setup.ks[-1]}),
        rules=setup.rules_of(VOTING),
        samples_prior=settings.lee.prior == "sampled",
        test_photos=settings.lee.test_photos,
        bootstrap=BOOTSTRAP,
        code=code("control_lee", *method_modules(FAMILIES[VOTING])),
    script:
        "../scripts/control_lee.py"


rule measure_search_curves:
    """Rank the whole collection for a sample of judged tags, and fit Lee's model."""
    input:
        collection=files_in(RESULTS / "collection"),
        truth=files_in(RESULTS / "truth"),
        vectors=expand(RESULTS / "features/{feature}.npy", feature=SINGLE_FEATURES),
    output:
        curves=expand(RESULTS / "theory/{feature}.parquet", feature=SINGLE_FEATURES),
    log:
        LOGS / "measure_search_curves.log",
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(tables=2, vectors=1, extra_mb=400),
    params:
        truth=setup.truths[:1],
        seed=settings.seed,
        code=code("measure_search_curves"),
    script:
        "../scripts/measure_search_curves.py"


rule evaluate_pairs:
    """Yield and precision under each of Kennedy's rules."""
    input:
        collection=files_in(RESULTS / "collection"),
        truth=files_in(RESULTS / "truth"),
        pairs=expand(RESULTS / "reliable/{feature}.parquet", feature=SINGLE_FEATURES),
    output:
        estimates=expand(RESULTS / "estimates/reliable/{feature}.parquet", feature=SINGLE_FEATURES),
    log:
        LOGS / "evaluate_pairs.log",
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(pairs=3),
    params:
        kennedy=settings.kennedy.model_dump(include={"neighbors", "queries"}),
        truths=setup.pair_truths,
        bootstrap=BOOTSTRAP,
        code=code("evaluate_pairs"),
    script:
        "../scripts/evaluate_pairs.py"


rule control_kennedy:
    """Kennedy's mining again, on shuffled vectors."""
    input:
        collection=files_in(RESULTS / "collection"),
        truth=files_in(RESULTS / "truth"),
        neighbors=expand(
            shards_in(RESULTS / "neighbors/{feature}" / setup.pair_table), feature=SINGLE_FEATURES
        ),
    output:
        estimates=RESULTS / "estimates/kennedy_controls.parquet",
    log:
        LOGS / "control_kennedy.log",
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(tables=2, pairs=3),
    params:
        kennedy=settings.kennedy.model_dump(
            include={"neighbors", "queries", "max_distance", "shuffles"}
        ),
        truths=setup.pair_truths,
        bootstrap=BOOTSTRAP,
        code=code("control_kennedy"),
    script:
        "../scripts/control_kennedy.py"


rule check_autoencoder:
    """Compare the trained network with the untrained one."""
    input:
        collection=files_in(RESULTS / "collection"),
        truth=files_in(RESULTS / "truth"),
        model=RESULTS / "models/autoencoder.npz",
    output:
        estimates=RESULTS / "estimates/autoencoder.parquet",
    log:
        LOGS / "check_autoencoder.log",
    conda:
        "../envs/deep.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(extra_mb=1500),
    params:
        bootstrap=BOOTSTRAP,
        code=code("check_autoencoder"),
    script:
        "../scripts/check_autoencoder.py"


rule check_verdicts:
    """What the verdicts catch and lose, by the ground truth."""
    input:
        truth=files_in(RESULTS / "truth"),
        verdicts=RESULTS / "verdicts/verdicts.parquet",
    output:
        estimates=RESULTS / "estimates/verdicts.parquet",
    log:
        LOGS / "check_verdicts.log",
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(tables=2),
    params:
        feature=VERDICT_FEATURE,
        k=setup.auto_k,
        loss=settings.verdicts.loss or USUAL_LOSS,
        bootstrap=BOOTSTRAP,
        code=code("check_verdicts"),
    script:
        "../scripts/check_verdicts.py"


rule judging_page:
    """The offline page on which people can judge the tags that models judged."""
    input:
        branch(not items.has("judges"), refusal("lee_judges")),
        collection=files_in(RESULTS / "collection"),
        truth=files_in(RESULTS / "truth"),
    output:
        page=REPORTS / "judge.html",
    log:
        LOGS / "judging_page.log",
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(),
    params:
        code=code("write_judging_page"),
    script:
        "../scripts/write_judging_page.py"
