# The metrics, figures, tables and report. Each figure or table is also a target, such as lee_fig3.
# An item that is asked for by name has a job of its own. For the report, a job makes many.


FIGURES, TABLES = of_kind("figure", items.names), of_kind("table", items.names)
WITHOUT_PHOTOS = [name for name in items.names if not ITEMS[name].shows_photos]

# The estimates that this collection has.
ESTIMATES = {
    "voting_estimates": branch(
        items.has("lee", "truth"),
        expand(RESULTS / "estimates/voting_scores/{feature}.parquet", feature=FEATURES),
    ),
    "recommendation_estimates": branch(
        items.has("lee"),
        expand(RESULTS / "estimates/voting_recommendations/{feature}.parquet", feature=FEATURES),
    ),
    "lee_control_estimates": branch(items.has("lee"), [RESULTS / "estimates/lee_controls.parquet"]),
    "reliable_estimates": branch(
        items.has("kennedy"),
        expand(RESULTS / "estimates/reliable/{feature}.parquet", feature=SINGLE_FEATURES),
    ),
    "kennedy_control_estimates": branch(
        items.has("kennedy"), [RESULTS / "estimates/kennedy_controls.parquet"]
    ),
    "study_estimates": branch(
        items.has("kennedy", "players"), [RESULTS / "estimates/study.parquet"]
    ),
    "autoencoder_estimates": branch(
        items.has("kennedy", "autoencoder"), [RESULTS / "estimates/autoencoder.parquet"]
    ),
    "compared_estimates": branch(
        items.has("auto"),
        expand(RESULTS / "estimates/compared/{feature}.parquet", feature=FEATURES),
    ),
    "verdict_estimates": branch(
        items.has("auto", "concepts"), [RESULTS / "estimates/verdicts.parquet"]
    ),
    "survey_estimates": branch(
        items.has("survey"),
        expand(RESULTS / "estimates/survey/{feature}.parquet", feature=comparison.features),
    ),
    "sweep_estimates": branch(
        items.has("survey") and any(comparison.sweeps.values()),
        [RESULTS / "estimates/sweeps.parquet"],
    ),
    "own_estimates": branch(setup.given.scores, [RESULTS / "estimates/own_scores.parquet"]),
}

# What figures and tables read. An entry of papers/catalogue.py names the keys that it needs.
ITEM_INPUTS = ESTIMATES | {
    "about": [RESULTS / "collection/about.json"],
    "collection": files_in(RESULTS / "collection"),
    "truth": files_in(RESULTS / "truth"),
    "vectors": [RESULTS / f"features/{SINGLE_FEATURES[0]}.npy"],
    "recommendations": [RESULTS / f"recommendations/voting/{SINGLE_FEATURES[0]}.parquet"],
    "curves": expand(RESULTS / "theory/{feature}.parquet", feature=SINGLE_FEATURES),
    "pairs": [RESULTS / f"reliable/{setup.kennedy_feature}.parquet"],
    "all_pairs": expand(RESULTS / "reliable/{feature}.parquet", feature=SINGLE_FEATURES),
    "categories": DEMO_CATEGORIES,
    "study_tags": branch(items.has("players"), [RESULTS / "study/tags.parquet"]),
    "choices": expand(RESULTS / "auto/{feature}/choices.json", feature=FEATURES),
    "verdicts": [RESULTS / "verdicts/verdicts.parquet", RESULTS / "verdicts/thresholds.json"],
}


rule collect_metrics:
    """Every estimate and its interval, in one table."""
    input:
        about=RESULTS / "collection/about.json",
        estimates=list(ESTIMATES.values()),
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


rule plot_figure:
    """Draw one figure."""
    input:
        unpack(lambda wildcards: item_inputs(wildcards.item)),
    output:
        png=report(REPORTS / "figures/{item}.png", category="Figures", labels={"figure": "{item}"}),
        pdf=REPORTS / "figures/{item}.pdf",
        shown=RESULTS / "figures/{item}.json",
    log:
        LOGS / "plot_figure/{item}.log",
    wildcard_constraints:
        item=any_of(FIGURES),
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=needs.item_memory,
    params:
        contexts=lambda wildcards: {wildcards.item: items.context(wildcards.item)},
        categories=lambda wildcards: item_categories(wildcards.item),
        code=lambda wildcards: item_code(wildcards.item),
    script:
        "../scripts/make_items.py"


rule write_table:
    """Write one table, for programs, for reading and for LaTeX."""
    input:
        unpack(lambda wildcards: item_inputs(wildcards.item)),
    output:
        csv=report(REPORTS / "tables/{item}.csv", category="Tables", labels={"table": "{item}"}),
        md=REPORTS / "tables/{item}.md",
        tex=REPORTS / "tables/{item}.tex",
        shown=RESULTS / "tables/{item}.json",
    log:
        LOGS / "write_table/{item}.log",
    wildcard_constraints:
        item=any_of(TABLES),
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=needs.item_memory,
    params:
        contexts=lambda wildcards: {wildcards.item: items.context(wildcards.item)},
        categories=lambda wildcards: item_categories(wildcards.item),
        code=lambda wildcards: item_code(wildcards.item),
    script:
        "../scripts/make_items.py"


for batch, names in items.batches().items():
    figures, tables = of_kind("figure", names), of_kind("table", names)

    rule:
        name:
            f"make_items_{batch}"
        input:
            only_for_the_report,
            **item_inputs(*names),
        output:
            [
                report(
                    REPORTS / f"figures/{name}.png",
                    category="Figures",
                    labels={"figure": ITEMS[name].title},
                )
                for name in figures
            ],
            expand(REPORTS / "figures/{item}.pdf", item=figures),
            expand(RESULTS / "figures/{item}.json", item=figures),
            [
                report(
                    REPORTS / f"tables/{name}.csv",
                    category="Tables",
                    labels={"table": ITEMS[name].title},
                )
                for name in tables
            ],
            expand(REPORTS / "tables/{item}.{suffix}", item=tables, suffix=["md", "tex"]),
            expand(RESULTS / "tables/{item}.json", item=tables),
        log:
            LOGS / f"make_items/{batch}.log",
        conda:
            "../envs/report.yaml"
        threads: 1
        resources:
            mem_mb=needs.items_memory(names),
        params:
            contexts=verbatim({name: items.context(name) for name in names}),
            categories=verbatim(item_categories(*names)),
            code=item_code(*names),
        script:
            "../scripts/make_items.py"

    for alone in ("plot_figure", "write_table"):
        workflow.ruleorder(f"make_items_{batch}", alone)


rule write_report:
    """One self-contained page: claims, figures, departures and provenance."""
    input:
        source=SOURCE_FILES,
        collection=files_in(RESULTS / "collection"),
        vectors=expand(RESULTS / "features/{feature}.npy", feature=FEATURES),
        recall=branch(
            setup.approximate,
            [RESULTS / f"neighbors/{feature}/{table}/0.json" for feature, table in setup.searches],
        ),
        figures=expand(REPORTS / "figures/{item}.png", item=FIGURES),
        shown=[RESULTS / f"{ITEMS[name].kind}s/{name}.json" for name in items.names],
    output:
        page=report(REPORTS / "index.html", category="Report", labels={"page": "index"}),
        provenance=RESULTS / "provenance.json",
    log:
        LOGS / "write_report.log",
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(vectors=1),
    params:
        settings=verbatim(setup.effective_settings()),
        files=verbatim(watched(*setup.input_files())),
        left_out=verbatim(items.left_out),
        code=code("write_report"),
    script:
        "../scripts/write_report.py"


rule copy_reference:
    """Copy what shows no photo to reports/reference, which no rule has as an output."""
    input:
        about=RESULTS / "collection/about.json",
        provenance=RESULTS / "provenance.json",
        metrics=RESULTS / "metrics.csv",
        figures=expand(REPORTS / "figures/{item}.png", item=of_kind("figure", WITHOUT_PHOTOS)),
        tables=expand(REPORTS / "tables/{item}.{suffix}", item=TABLES, suffix=["csv", "md"]),
        shown=[RESULTS / f"{ITEMS[name].kind}s/{name}.json" for name in WITHOUT_PHOTOS],
    output:
        temp(touch(LOGS / "copy_reference.done")),
    log:
        LOGS / "copy_reference.log",
    localrule: True
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=500,
    params:
        folder=f"reports/reference/{setup.name}",
        left_out=verbatim(items.left_out),
    script:
        "../scripts/copy_reference.py"


rule reference:
    input:
        LOGS / "copy_reference.done",


for target in [*ITEMS, *ALIASES]:
    item = ALIASES.get(target, target)

    rule:
        name:
            target
        input:
            branch(item in FIGURES, [REPORTS / f"figures/{item}.{x}" for x in ("png", "pdf")]),
            branch(item in TABLES, [REPORTS / f"tables/{item}.{x}" for x in ("csv", "md", "tex")]),
            branch(item in items.left_out, refusal(item)),
