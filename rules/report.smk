# Figures, tables and the report. Each item is also a target, such as lee_fig3.
# An item that is asked for by name has a job of its own. For the report, a job makes many.


rule plot_figure:
    """Draw one figure."""
    input:
        unpack(lambda wildcards: files.inputs(wildcards.item)),
    output:
        png=report(REPORTS / "figures/{item}.png", category="Figures", labels={"figure": "{item}"}),
        pdf=REPORTS / "figures/{item}.pdf",
        shown=RESULTS / "figures/{item}.json",
    log:
        LOGS / "plot_figure/{item}.log",
    wildcard_constraints:
        item=item_names("figure"),
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=needs.item_memory,
    params:
        tasks=lambda wildcards: [files.task(wildcards.item)],
        code=lambda wildcards: item_code(wildcards.item),
    script:
        "../scripts/make_items.py"


rule write_table:
    """Write one table, for programs, for reading and for LaTeX."""
    input:
        unpack(lambda wildcards: files.inputs(wildcards.item)),
    output:
        csv=report(REPORTS / "tables/{item}.csv", category="Tables", labels={"table": "{item}"}),
        md=REPORTS / "tables/{item}.md",
        tex=REPORTS / "tables/{item}.tex",
        shown=RESULTS / "tables/{item}.json",
    log:
        LOGS / "write_table/{item}.log",
    wildcard_constraints:
        item=item_names("table"),
    conda:
        "../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=needs.item_memory,
    params:
        tasks=lambda wildcards: [files.task(wildcards.item)],
        code=lambda wildcards: item_code(wildcards.item),
    script:
        "../scripts/make_items.py"


for batch, names in files.batches().items():

    rule:
        name:
            f"make_items_{batch}"
        input:
            sorted(
                {file for name in names for kind in files.inputs(name).values() for file in kind}
            ),
            only_for_the_report,
        output:
            [file for name in names for file in (*in_report(name), files.shown(name))],
        log:
            LOGS / f"make_items/{batch}.log",
        conda:
            "../envs/report.yaml"
        threads: 1
        resources:
            mem_mb=needs.items_memory(names),
        params:
            tasks=verbatim(list(map(files.task, names))),
            code=item_code(*names),
        script:
            "../scripts/make_items.py"

    for alone in ("plot_figure", "write_table"):
        workflow.ruleorder(f"make_items_{batch}", alone)


rule write_report:
    """One self-contained page: claims, figures, departures and provenance."""
    input:
        source=source_files,
        collection=files.collection,
        vectors=each_feature("features/{}.npy"),
        recall=recall_files,
        shown=list(map(files.shown, files.items)),
        figures=[files.outputs(name)[0] for name in files.items if ITEMS[name].kind == "figure"],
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
        settings=verbatim(plan.effective_settings()),
        files=verbatim(plan.input_files()),
        catalogue=verbatim({name: asdict(item) for name, item in ITEMS.items()}),
        left_out=verbatim(files.left_out),
        code=code("write_report"),
    script:
        "../scripts/write_report.py"


rule copy_reference:
    """Copy what shows no photo to reports/reference, which no rule has as an output."""
    input:
        about=files.collection[-1],
        provenance=rules.write_report.output.provenance,
        metrics=rules.collect_metrics.output.metrics,
        made=[
            f for name in files.items if not ITEMS[name].shows_photos for f in files.outputs(name)
        ],
        shown=[files.shown(name) for name in files.items if not ITEMS[name].shows_photos],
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
