# The experiments. Each stores its estimates with their bootstrap replicates.


rule evaluate_scores:
    """Relevance, refinement and retrieval, for each method, k and truth."""
    input:
        collection=files.collection,
        truth=files.truth,
        scores=lambda wildcards: relevance_files(wildcards.family, wildcards.feature),
        ablations=branch(
            lambda wildcards: wildcards.family == AUTO, rules.fit_model.output.ablations
        ),
    output:
        estimates=RESULTS / "estimates/{family}_scores/{feature}.parquet",
    log:
        LOGS / "evaluate_scores/{family}/{feature}.log",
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
        vectors=RESULTS / "features/{feature}.npy",
    output:
        recommended=RESULTS / "recommendations/{family}/{feature}.parquet",
        estimates=RESULTS / "estimates/{family}_recommendations/{feature}.parquet",
    log:
        LOGS / "evaluate_recommendation/{family}/{feature}.log",
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(tables=2, vectors=6, extra_mb=400),
    params:
        methods=lambda wildcards: FAMILIES[wildcards.family],
        ks=lambda wildcards: plan.ks_of(wildcards.family),
        rules=lambda wildcards: plan.rules_of(wildcards.family),
        test_photos=settings.lee.test_photos,
        bootstrap=BOOTSTRAP,
        code=lambda wildcards: code("evaluate_recommendation", *family_modules(wildcards.family)),
    script:
        "../scripts/evaluate_recommendation.py"


rule measure_search_curves:
    """Rank the whole collection for a sample of judged tags, and fit Lee's model."""
    input:
        collection=files.collection,
        truth=files.truth,
        vectors=RESULTS / "features/{feature}.npy",
    output:
        curves=RESULTS / "theory/{feature}.parquet",
    log:
        LOGS / "measure_search_curves/{feature}.log",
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
        pairs=RESULTS / "reliable/{feature}.parquet",
    output:
        estimates=RESULTS / "estimates/reliable/{feature}.parquet",
    log:
        LOGS / "evaluate_pairs/{feature}.log",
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
