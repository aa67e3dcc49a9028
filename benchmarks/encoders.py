"""SigLIP 2 against the last release, plain transformers, and its bare matrix products."""

import io
import sys
import tempfile
import zipfile
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from measuring import RELEASE, both_versions, elsewhere, report, timed
from PIL import Image
from tokenizers import Tokenizer
from transformers import SiglipImageProcessorPil, SiglipModel
from watching import usage_of

import tagvote
from tagvote.evaluation.estimates import Bootstrap
from tagvote.features import int8, products
from tagvote.features.grid import unit_length
from tagvote.features.pretrained import find_network
from tagvote.features.registry import ENCODERS
from tagvote.formats.cache_folder import cache_folder

NETWORK = find_network(ENCODERS["siglip2"].pretrained, cache_folder() / "siglip2")
TOKENIZER = Tokenizer.from_file(str(NETWORK / "tokenizer.json"))
LAYERS, SHAPES = 12, [(2304, 768), (768, 768), (3072, 768), (768, 3072)]  # outputs × inputs
DESCRIBE = """
import sys
from tagvote.features.registry import ENCODERS
describer = getattr(ENCODERS["siglip2"], sys.argv[1])({}, sys.argv[2])
run = describer.__enter__()
"""
COMMAND = "import sys, tagvote.cli.main as cli; sys.exit(cli.main())"


@cache
def plain():
    torch.set_num_threads(1)  # waiting threads would count
    return SiglipModel.from_pretrained(NETWORK).requires_grad_(False)


def plain_photos(files):
    processor = SiglipImageProcessorPil(resample=Image.Resampling.BILINEAR)
    pixels = processor(
        [Image.open(io.BytesIO(f)).convert("RGB") for f in files], return_tensors="pt"
    )
    return plain().vision_model(**pixels).pooler_output.numpy()


def plain_texts(texts):
    ids = torch.tensor([TOKENIZER.encode(text).ids for text in texts])
    return plain().text_model(ids).pooler_output.numpy()


def bare_products(tokens):
    """Every layer's products on so many tokens: by our kernel, and by oneDNN in 8 bits."""
    rng, ours, theirs = np.random.default_rng(0), [], []
    for outputs, inputs in SHAPES * LAYERS:
        weights, rows = (rng.standard_normal((n, inputs), "f4") for n in (outputs, tokens))
        layer = int8.Linear(weights, np.zeros(outputs, "f4"))
        given = rows.view(np.uint16), False, *layer._preparation
        rounded = int8._rounded(*given, products.ROWS, products.OFFSET)
        ours.append((*rounded, layer._panels, layer._steps, layer._bias))
        packed = torch.ops.onednn.qlinear_prepack(torch.tensor(20 * weights).char(), rows.shape)
        steps, zeros = torch.ones(outputs), torch.zeros(outputs, dtype=int)
        theirs.append((torch.tensor(20 * rows).abs().byte(), 1.0, 0, packed, steps, zeros))
    results = {outputs: products.aligned(tokens, outputs // 2) for outputs, _ in SHAPES}

    def by_kernel(_):
        for operands in ours:
            products.multiply(*operands, results[len(operands[-1])], False, products.AMX)

    def by_onednn(_):
        for operands in theirs:
            torch.ops.onednn.qlinear_pointwise(
                *operands, None, 1.0, 0, torch.float32, "none", [], ""
            )

    return {"bare products, oneDNN": by_onednn, "bare products, our kernel": by_kernel}


def encoding(data):
    """From files and words to vectors, on one thread, with the networks loaded."""
    files = [path.read_bytes() for path in sorted((data / "nus-sample/photos").iterdir())[::55]]
    words = pd.read_csv(data / "nus-sample/tags.csv")["tag"].dropna().unique()[::62]
    prompts = [f"a photo of {word}." for word in words]
    for name, describer, given, tokens, at_once, in_float32 in (
        ("photo", "describer", files[:32], 196, 2, plain_photos),
        ("word", "text_describer", prompts[:128], 64, 8, plain_texts),
    ):
        with both_versions() as versions, ExitStack() as processes:
            contenders = {
                version: processes.enter_context(elsewhere(own, DESCRIBE, describer, NETWORK))
                for version, own in versions.items()
            }
            others = {"transformers, float32": in_float32, **bare_products(at_once * tokens)}
            contenders |= {name: partial(timed, other) for name, other in others.items()}
            turns = [
                [contender(given[start : start + at_once]) for contender in contenders.values()]
                for start in range(0, len(given), at_once)
            ]
        seconds = np.array([[seconds for seconds, _ in turn] for turn in turns]) / at_once
        vectors = [unit_length(np.vstack([turn[n][1] for turn in turns])) for n in range(3)]
        cosines = [(found * vectors[2]).sum(axis=1) for found in vectors[:2]]
        near = [(f"{c.mean():.4f}", f"{c.min():.4f}") for c in cosines] + [("", "")] * 3
        ratios = np.median(seconds[:, :1] / seconds, axis=0)
        columns = contenders, np.median(1000 * seconds, axis=0), ratios, near
        report(
            f"A {name}: medians of {len(turns)} turns",
            ["", "CPU ms", "This version's ratio to it", "Mean cosine to float32", "Least"],
            [(n, f"{ms:.0f}", f"{r:.2f}", *c) for n, ms, r, c in zip(*columns, strict=True)],
        )


def zero_shot(data, photos=1200):
    """Each photo gets the class whose prompt is nearest."""
    labels = pd.read_csv(data / "cifar10n/labels.csv").sample(photos, random_state=0)
    with zipfile.ZipFile(data / "cifar10n/photos.zip") as archive:
        files = [archive.read(name) for name in labels["image"]]
    truth, classes = pd.factorize(labels["truth"])
    prompts = [f"a photo of {name}." for name in classes]
    with ENCODERS["siglip2"].text_describer({}, NETWORK) as describe:
        ours = tagvote.embed(files, feature="siglip2"), describe(prompts)
    parts = [plain_photos(files[start : start + 4]) for start in range(0, photos, 4)]
    right = [
        (of_photos @ unit_length(of_prompts).T).argmax(axis=1) == truth
        for of_photos, of_prompts in (ours, (np.vstack(parts), plain_texts(prompts)))
    ]
    gain = Bootstrap(2000, 0).mean(100.0 * right[0] - 100.0 * right[1])
    difference = "{:+.2f} [{:+.2f}, {:+.2f}]".format(gain.value, *gain.interval)
    report(
        f"Zero-shot accuracy on {photos:,} photos of CIFAR-10",
        ["This version", "float32", "Paired difference, points"],
        [(*(f"{each.mean():.2%}" for each in right), difference)],
    )


def first_run(data):
    """With no cache, and so with the kernels to compile."""
    folder, used = data / "nus-sample", {}
    command = [sys.executable, "-c", COMMAND, "run", folder / "photos", "--model", NETWORK]
    command += ["--tags", folder / "tags.csv", "--out"]
    with tempfile.TemporaryDirectory() as scratch, both_versions() as versions:
        for name, environment in versions.items():
            (own := Path(scratch, name)).mkdir()
            empty = {variable: str(own) for variable in ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR")}
            used[name] = usage_of([*command, "first"], own, environment | empty)
    rows = [
        (name, f"{cpu:.0f}", f"{cpu / used[RELEASE][0]:.2f}", f"{peak_mb:.0f}")
        for name, (cpu, _, peak_mb, _) in used.items()
    ]
    report("A first run on nus-sample", ["", "CPU seconds", "Ratio", "Peak MB"], rows)
