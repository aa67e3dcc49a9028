# A score for every tag, by each method and k, and a verdict.


rule fit_model:
    """The auto method, and all that verdicts and suggestions need. No truth is among its inputs."""
    input:
        collection=files.collection,
        vectors=RESULTS / "features/{feature}.npy",
        neighbors=neighbors_of(plan.auto_table),
        meanings=lambda wildcards: meaning_files(wildcards.feature),
    output:
        scores=relevance_files(AUTO),
        learned=RESULTS / "auto/{feature}/learned.zip",
        ablations=RESULTS / "auto/{feature}/ablations.parquet",
        choices=RESULTS / "auto/{feature}/choices.json",
    log:
        LOGS / "fit_model/{feature}.log",
    conda:
        "../envs/base.yaml"
    threads: needs.threads
    resources:
        mem_mb=needs.memory(tables=5, vectors=1, extra_mb=600),
    params:
        model=plan.model_settings(AUTO),
        code=code("fit_model"),
    script:
        "../scripts/fit_model.py"


# Snakemake must know a rule's outputs beforehand, so each family of methods has its own.
for family in [name for name in FAMILIES if name != AUTO]:

    rule:
        name:
            f"score_tags_{family}"
        input:
            collection=files.collection,
            vectors=RESULTS / "features/{feature}.npy",
            neighbors=neighbors_of(plan.table_of(family)) if any(plan.ks_of(family)) else [],
        output:
            scores=relevance_files(family),
        log:
            LOGS / "score_tags" / family / "{feature}.log",
        conda:
            "../envs/base.yaml"
        threads: needs.threads
        resources:
            mem_mb=needs.memory(tables=3, vectors=5),
        params:
            methods=FAMILIES[family],
            ks=plan.ks_of(family),
            rules=plan.rules_of(family),
            seed=settings.seed,
            samples_prior=settings.lee.prior == "sampled",
            code=code("score_tags", *method_modules(FAMILIES[family])),
        script:
            "../scripts/score_tags.py"


rule give_verdicts:
    """Keep, review, remove or unknown, for every tag."""
    input:
        unpack(model_files),
        truth=files.truth,
    output:
        verdicts=RESULTS / "verdicts/verdicts.parquet",
        thresholds=RESULTS / "verdicts/thresholds.json",
    log:
        LOGS / "give_verdicts.log",
    conda:
        "../envs/base.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(tables=3, vectors=5, extra_mb=300),
    params:
        model=plan.model_settings(settings.verdicts.method),
        goal=plan.goal,
        protected=verbatim(plan.user_files(plan.protected)),
        code=code("give_verdicts", METHODS[settings.verdicts.method].module),
    script:
        "../scripts/give_verdicts.py"
