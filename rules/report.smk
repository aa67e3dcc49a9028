# Figures, tables and the report. Each item is also a target, such as lee_fig3.


rule plot_figure:
    """Draw one figure."""
    input:
        unpack(lambda wildcards: files.inputs(wildcards.item)),
    output:
        png=report(
            REPORTS / "figures/{item}.png",
            caption="caption.rst",
            category="Figures",
            labels={"figure": "{item}"},
        ),
        pdf=REPORTS / "figures/{item}.pdf",
    log:
        LOGS / "plot_figure/{item}.log",
    wildcard_constraints:
        item=item_names("figure"),
    group:
        "report"
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=needs.item_memory,
        runtime=needs.item_minutes,
        report_items=1,
    params:
        item=lambda wildcards: asdict(ITEMS[wildcards.item]),
        context=lambda wildcards: files.context(wildcards.item),
        code=lambda wildcards: code("plot_figure", ITEMS[wildcards.item].module),
    script:
        "../scripts/plot_figure.py"


rule write_table:
    """Write one table, for programs, for reading and for LaTeX."""
    input:
        unpack(lambda wildcards: files.inputs(wildcards.item)),
    output:
        csv=report(
            REPORTS / "tables/{item}.csv",
            caption="caption.rst",
            category="Tables",
            labels={"table": "{item}"},
        ),
        md=REPORTS / "tables/{item}.md",
        tex=REPORTS / "tables/{item}.tex",
        shown=RESULTS / "tables/{item}.json",
    log:
        LOGS / "write_table/{item}.log",
    wildcard_constraints:
        item=item_names("table"),
    group:
        "report"
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=needs.item_memory,
        runtime=needs.item_minutes,
        report_items=1,
    params:
        item=lambda wildcards: asdict(ITEMS[wildcards.item]),
        context=lambda wildcards: files.context(wildcards.item),
        code=lambda wildcards: code("write_table", ITEMS[wildcards.item].module),
    script:
        "../scripts/write_table.py"


rule record_provenance:
    """Settings, versions and input checksums."""
    input:
        source=source_files,
        collection=files.collection,
        vectors=expand(RESULTS / "features/{feature}.npy", feature=plan.features),
        recall=recall_files,
    output:
        provenance=RESULTS / "provenance.json",
    log:
        LOGS / "record_provenance.log",
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(vectors=1),
    params:
        settings=verbatim(plan.effective_settings()),
        files=verbatim(plan.input_files()),
        code=code("record_provenance"),
    script:
        "../scripts/record_provenance.py"


rule write_report:
    """One self-contained page: claims, figures, departures and provenance."""
    input:
        collection=files.collection,
        provenance=rules.record_provenance.output.provenance,
        shown=[shown_file(name) for name in files.items],
    output:
        page=report(REPORTS / "index.html", category="Report", labels={"page": "index"}),
    log:
        LOGS / "write_report.log",
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=needs.memory(),
    params:
        catalogue=verbatim({name: asdict(item) for name, item in ITEMS.items()}),
        left_out=verbatim(files.left_out),
        code=code("write_report"),
    script:
        "../scripts/write_report.py"


rule copy_reference:
    """Copy what shows no photo to reports/reference, which no rule has as an output."""
    input:
        about=files.collection[-1],
        provenance=rules.record_provenance.output.provenance,
        metrics=rules.collect_metrics.output.metrics,
        shown=[
            f for name in files.items if not ITEMS[name].shows_photos for f in files.outputs(name)
        ],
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
        folder=f"reports/reference/{plan.name}",
        catalogue=verbatim({name: asdict(item) for name, item in ITEMS.items()}),
        left_out=verbatim(files.left_out),
    script:
        "../scripts/copy_reference.py"


rule reference:
    input:
        rules.copy_reference.output,


for target in [*ITEMS, *ALIASES]:

    rule:
        name:
            target
        input:
            item_files(ALIASES.get(target, target)),
