# A score for every tag, by each method and k, and a verdict.


rule score_tags:
    """One pass over the neighbours gives every voting method at every k."""
    input:
        collection=paths.collection,
        vectors=RESULTS / "features/{feature}.npy",
        neighbors=neighbors_of(plan.lee_table),
    output:
        scores=relevance_files("voting"),
    log:
        LOGS / "score_tags/{feature}.log",
    conda:
        "../envs/base.yaml"
    threads: needs.threads
    resources:
        mem_mb=needs.memory(tables=3, vectors=5),
    params:
        ks=plan.ks,
        sampling_seed=settings.seed if settings.lee.prior == "sampled" else None,
        code=code("score_tags"),
    script:
        "../scripts/score_tags.py"


rule score_automatically:
    """The auto method. No truth is among its inputs."""
    input:
        collection=paths.collection,
        vectors=RESULTS / "features/{feature}.npy",
        neighbors=neighbors_of(plan.auto_table),
    output:
        scores=relevance_files("auto"),
        evidence=RESULTS / "auto/{feature}/evidence.parquet",
        words=RESULTS / "auto/{feature}/words.parquet",
        choices=RESULTS / "auto/{feature}/choices.json",
    log:
        LOGS / "score_automatically/{feature}.log",
    conda:
        "../envs/base.yaml"
    threads: needs.threads
    resources:
        mem_mb=needs.memory(tables=5, vectors=1, extra_mb=400),
    params:
        k=plan.auto_k,
        seed=settings.seed,
        code=code("score_automatically"),
    script:
        "../scripts/score_automatically.py"


rule give_verdicts:
    """Keep, review, remove or unknown, for every tag."""
    input:
        collection=paths.collection,
        truth=paths.truth,
        vectors=RESULTS / f"features/{plan.verdict_feature}.npy",
        neighbors=neighbors_of(plan.auto_table, plan.verdict_feature),
        evidence=RESULTS / f"auto/{plan.verdict_feature}/evidence.parquet",
        words=RESULTS / f"auto/{plan.verdict_feature}/words.parquet",
    output:
        verdicts=RESULTS / "verdicts/verdicts.parquet",
        thresholds=RESULTS / "verdicts/thresholds.json",
    log:
        LOGS / "give_verdicts.log",
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(tables=3, vectors=5),
    params:
        method=settings.verdicts.method,
        k=plan.auto_k,
        loss=settings.verdicts.loss,
        code=code("give_verdicts"),
    script:
        "../scripts/give_verdicts.py"
