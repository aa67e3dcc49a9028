# The papers' experiments. Each stores its estimates with their bootstrap replicates.
# They are quick beside the start of a job, so one job takes all features.


rule evaluate_scores:
    """Relevance, refinement and retrieval, for each of Lee's methods, k and truth."""
    input:
        collection=files.collection,
        truth=files.truth,
        scores=[file for name in plan.features for file in relevance_files(VOTING, name)],
    output:
        estimates=each_feature("estimates/voting_scores/{}.parquet"),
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
        collection=files.collection,
        vectors=each_feature("features/{}.npy"),
    output:
        recommended=each_feature("recommendations/voting/{}.parquet"),
        estimates=each_feature("estimates/voting_recommendations/{}.parquet"),
    log:
        LOGS / "evaluate_recommendation.log",
    conda:
        "../envs/base.yaml"
    threads: needs.threads
    resources:
        mem_mb=needs.memory(tables=2, vectors=6, extra_mb=400),
    params:
        methods=FAMILIES[VOTING],
        ks=plan.ks,
        rules=plan.rules_of(VOTING),
        test_photos=settings.lee.test_photos,
        bootstrap=BOOTSTRAP,
        code=code("evaluate_recommendation", *method_modules(FAMILIES[VOTING])),
    script:
        "../scripts/evaluate_recommendation.py"


rule control_lee:
    """Lee's experiments again, on shuffled vectors."""
    input:
        collection=files.collection,
        truth=files.truth,
        vectors=each_feature("features/{}.npy", plan.single_features),
    output:
        estimates=RESULTS / "estimates/lee_controls.parquet",
    log:
        LOGS / "control_lee.log",
    conda:
        "../envs/base.yaml"
    threads: needs.threads
    resources:
        mem_mb=needs.memory(2, vectors=7, extra_mb=400 + needs.neighbors_mb(10_000, plan.ks[-1])),
    params:
        ks=sorted({plan.k, plan.ks[-1]}),
        rules=plan.rules_of(VOTING),
        samples_prior=settings.lee.prior == "sampled",
        test_photos=settings.lee.test_photos,
        bootstrap=BOOTSTRAP,
        code=code("control_lee", *method_modules(FAMILIES[VOTING])),
    script:
        "../scripts/control_lee.py"


rule measure_search_curves:
    """Rank the whole collection for a sample of judged tags, and fit Lee's model."""
    input:
        collection=files.collection,
        truth=files.truth,
        vectors=each_feature("features/{}.npy", plan.single_features),
    output:
        curves=files.item_inputs["curves"],
    log:
        LOGS / "measure_search_curves.log",
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(tables=2, vectors=1, extra_mb=400),
    params:
        truth=plan.truths[:1],
        seed=settings.seed,
        code=code("measure_search_curves"),
    script:
        "../scripts/measure_search_curves.py"


rule evaluate_pairs:
    """Yield and precision under each of Kennedy's rules."""
    input:
        collection=files.collection,
        truth=files.truth,
        pairs=files.item_inputs["all_pairs"],
    output:
        estimates=each_feature("estimates/reliable/{}.parquet", plan.single_features),
    log:
        LOGS / "evaluate_pairs.log",
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(pairs=3),
    params:
        kennedy=settings.kennedy.model_dump(include={"neighbors", "queries"}),
        truths=files.pair_truths,
        bootstrap=BOOTSTRAP,
        code=code("evaluate_pairs"),
    script:
        "../scripts/evaluate_pairs.py"


rule control_kennedy:
    """Kennedy's mining again, on shuffled vectors."""
    input:
        collection=files.collection,
        truth=files.truth,
        neighbors=lambda wildcards: [
            file
            for name in plan.single_features
            for file in files.neighbors(name, plan.pair_table)
        ],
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
        truths=files.pair_truths,
        bootstrap=BOOTSTRAP,
        code=code("control_kennedy"),
    script:
        "../scripts/control_kennedy.py"


rule check_autoencoder:
    """Compare the trained network with the untrained one."""
    input:
        collection=files.collection,
        truth=files.truth,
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
        truth=files.truth,
        verdicts=rules.give_verdicts.output.verdicts,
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
        feature=plan.verdict_feature,
        k=plan.auto_k,
        loss=settings.verdicts.loss or USUAL_LOSS,
        bootstrap=BOOTSTRAP,
        code=code("check_verdicts"),
    script:
        "../scripts/check_verdicts.py"


rule collect_metrics:
    """Every estimate and its interval, in one table."""
    input:
        about=files.collection[-1],
        estimates=files.item_inputs["all_estimates"],
    output:
        metrics=RESULTS / "metrics.csv",
    log:
        LOGS / "collect_metrics.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        code=code("collect_metrics"),
    script:
        "../scripts/collect_metrics.py"
