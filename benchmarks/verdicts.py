"""Verdicts on people's own tags, and the speed of the encoder behind them."""

import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from judges import JUDGES, cleanlab, nus_sample, ours, tagged_mirflickr
from measuring import CORES, best_times, report
from watching import usage_of

from tagvote.evaluation.estimates import Bootstrap
from tagvote.evaluation.metrics import refinement_metrics
from tagvote.features.extraction import describe_all
from tagvote.features.grid import unit_length
from tagvote.features.pretrained import find_network
from tagvote.features.registry import ENCODERS
from tagvote.formats.cache_folder import cache_folder

VERDICTS = ("keep", "review", "remove", "unknown")


def coverage(data):
    photos, tags, _ = nus_sample(data)
    rng, rows = np.random.default_rng(1), []
    for size in (len(photos.table), 300):
        chosen = np.sort(rng.permutation(photos.table.index)[:size])
        given = tags[tags["row"].isin(chosen)]
        tagged = given["row"].unique()
        moved = given["row"].map(dict(zip(tagged, rng.permutation(tagged), strict=True)))
        shuffled = given.assign(row=moved).sort_values("row", kind="stable")
        for name, pairs in (("as given", given), ("shuffled", shuffled)):
            for judge_name, judge in JUDGES.items():
                verdicts = judge(photos[chosen], pairs)["verdict"]
                rows.append(
                    (size, name, judge_name, *(f"{(verdicts == v).mean():.1%}" for v in VERDICTS))
                )
    report("nus-sample", ["Photos", "Tag lists", "Judge", *VERDICTS], rows)


def features(data):
    mirflickr(data, {"siglip2+dinov2": partial(ours, feature="siglip2+dinov2")})


def mirflickr(data, only=None):
    """Collections are runs of photo numbers, less the untagged. Their tags share one threshold."""
    photos, tags, truth = tagged_mirflickr(data)
    judged = truth.judged.query("truth == 'potential'")[["row", "tag", "relevant"]]
    concepts = sorted(judged["tag"].unique())
    halves = {"all": concepts, "design": concepts[::2], "held out": concepts[1::2]}
    judges = JUDGES | {"cleanlab": lambda *given: cleanlab(*given, set(concepts))}
    judges["tagvote, vectors shuffled"] = lambda some, pairs: ours(shuffled_pixels(some), pairs)
    judges, caught, chances = only or judges, [], []
    for size, name in product((250, 1000, 25_000), judges):
        parts = (pairs for _, pairs in tags.groupby(tags["row"] // size))
        checked = pd.concat(judges[name](photos[pairs["row"].unique()], pairs) for pairs in parts)
        known = judged.merge(checked, on=["row", "tag"])
        removed = known[known["verdict"] == "remove"]
        caught.append(
            (
                size,
                name,
                *(caught_among(known[known["tag"].isin(half)]) for half in halves.values()),
                f"{(checked['verdict'] == 'remove').mean():.2%}",
                f"{(~removed['relevant']).sum()} of {len(removed)}",
            )
        )
        if name == "tagvote":
            chances.append(
                (size, *(miscalibration(known[known["tag"].isin(h)]) for h in halves.values()))
            )
    headings = [
        "Photos",
        "Judge",
        *halves,
        "`remove`, of all tags",
        "Judged removals that are wrong",
    ]
    report("MIRFLICKR: caught for 10% of the right tags", headings, caught)
    if chances:
        report("MIRFLICKR: mean gap of p_wrong over its deciles", ["Photos", *halves], chances)


def shuffled_pixels(photos):
    table = photos.table.sample(frac=1, random_state=0)
    return type(photos)(table.set_axis(photos.table.index))


def caught_among(known):
    columns = (known[name].to_numpy() for name in ("score", "relevant", "row"))
    found = refinement_metrics(*columns, Bootstrap(1000, 0))["caught"]
    return "{:.3f} [{:.2f}, {:.2f}]".format(found.value, *found.interval)


def miscalibration(known):
    known = known.dropna(subset="p_wrong")
    deciles = known.groupby(pd.qcut(known["p_wrong"].rank(method="first"), 10), observed=True)
    return float((deciles["p_wrong"].mean() - (1 - deciles["relevant"].mean())).abs().mean())


def encoding(data):
    """From files and words to vectors, with the networks loaded. Both sides have every core."""
    import torch
    from PIL import Image
    from tokenizers import Tokenizer
    from transformers import SiglipImageProcessorPil, SiglipModel

    encoder = ENCODERS["siglip2"]
    network = find_network(encoder.pretrained, cache_folder() / "siglip2")
    paths = sorted((data / "nus-sample/photos").iterdir())[::27][:64]
    words = pd.read_csv(data / "nus-sample/tags.csv")["tag"].dropna().unique()[::60][:128]
    prompts = [f"a photo of {word}." for word in words]
    plain, vectors = SiglipModel.from_pretrained(network).eval(), {}
    tokenizer = Tokenizer.from_file(str(network / "tokenizer.json"))
    processor = SiglipImageProcessorPil(resample=Image.Resampling.BILINEAR)

    def plain_photos(batch):
        images = [Image.open(path).convert("RGB") for path in batch]
        return plain.vision_model(**processor(images, return_tensors="pt")).pooler_output

    def plain_words(batch):
        return plain.text_model(
            torch.tensor([t.ids for t in tokenizer.encode_batch(batch)])
        ).pooler_output

    def compare(describer, given, run_plain, for_plain):
        def with_tagvote():
            torch.set_num_threads(1)
            vectors["ours"] = np.vstack(list(describe_all(describe, given, CORES)))

        def with_transformers():
            torch.set_num_threads(CORES)
            with torch.inference_mode():
                batches = (for_plain[start : start + 16] for start in range(0, len(given), 16))
                vectors["plain"] = np.vstack([run_plain(batch) for batch in batches])

        with describer(encoder.settings, network) as describe:
            times = best_times(3, ours=with_tagvote, plain=with_transformers)
        cosines = (unit_length(vectors["ours"]) * unit_length(vectors["plain"])).sum(axis=1)
        each = (seconds / len(given) for seconds in times.values())
        return *each, times["plain"] / times["ours"], float(cosines.mean()), float(cosines.min())

    rows = [
        (
            "Photo",
            *compare(encoder.describer, [p.read_bytes() for p in paths], plain_photos, paths),
        ),
        ("Word", *compare(encoder.text_describer, prompts, plain_words, prompts)),
    ]
    headings = ["", "Seconds", "transformers, float32", "Times as fast", "Mean cosine", "Least"]
    report("SigLIP 2", headings, rows)


def first_run(data):
    folder = data / "nus-sample"
    with tempfile.TemporaryDirectory() as scratch:
        command = [Path(sys.executable).with_name("tagvote"), "run", folder / "photos"]
        used = usage_of([*command, "--tags", folder / "tags.csv", "--out", "out"], scratch, None)
    report(
        "A first run on nus-sample", ["CPU seconds", "Seconds", "Peak MB"], [(*used[:2], used[3])]
    )
