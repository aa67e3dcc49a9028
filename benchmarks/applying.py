"""`tagvote apply` against exiftool and the last release, and killed or on a full disk."""

import hashlib
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
from measuring import RELEASE, both_versions, report
from PIL import Image

TAGVOTE = [sys.executable, "-c", "import sys, tagvote.cli.main as m; sys.exit(m.main())"]
FIELDS = ("XMP-dc:Subject", "IPTC:Keywords")
WORDS = ("wrong", "sea", "sky", "boat", "holiday")


def applying(data):
    with both_versions() as versions:
        _compare(data, versions[RELEASE], 1000)
        _compare(data, versions[RELEASE], 100, (4000, 3000))


def _compare(data, release, photos, size=None, repeats=2):
    with tempfile.TemporaryDirectory() as scratch:
        root, out = _project(data, Path(scratch), photos, size)
        _run(root, older := Path(scratch, "older"), release)
        each_file = sum(path.stat().st_size for path in root.iterdir()) / photos
        shutil.copytree(root, pristine := Path(scratch, "pristine"))
        removals = [f"-{field}-=wrong" for field in FIELDS]
        # Only a command for each photo can make any list of edits.
        each = ["\n".join([*removals, str(path)]) for path in root.iterdir()]
        (listed := Path(scratch, "commands")).write_text("\n-execute\n".join(each))
        contenders = {
            "exiftool, a list": ["exiftool", "-@", listed, "-common_args", "-overwrite_original"],
            RELEASE: [*TAGVOTE, "apply", older, "--yes"],
            "apply": [*TAGVOTE, "apply", out, "--yes"],
        }
        times = {name: [] for name in contenders}
        for name in [*contenders] * repeats:
            shutil.copytree(pristine, root, dirs_exist_ok=True)
            for folder in (out, older):
                (folder / ".tagvote/journal.sqlite").unlink(missing_ok=True)
            os.sync()
            times[name].append(_timed(contenders[name], release if name == RELEASE else None))
            assert not any(b">wrong<" in path.read_bytes() for path in root.iterdir())
        journal = (out / ".tagvote/journal.sqlite").stat().st_size
        times["undo"] = [_timed([*TAGVOTE, "undo", out])]
        assert _digests(root) == _digests(pristine)
    best = {name: [min(each) for each in zip(*own, strict=True)] for name, own in times.items()}
    peers = [best[name] for name in contenders if name != "apply"]
    rows = [
        (name, *(f"{own[n] / by:.2f}" for n in (0, 1) for by in (1, *(p[n] for p in peers))))
        for name, own in best.items()
    ]
    ratios = ["To a list", "To the release"]
    title = f"A keyword leaves {photos:,} JPEGs of {each_file / 1e6:.2f} MB"
    title += f" (journal: {journal / 1e6:.1f} MB)"
    report(title, ["", "Seconds", *ratios, "CPU seconds", *ratios], rows)


def interrupting(data, photos=200, rounds=8):
    """Asserts that every file is whole after each stop. Mounting a small disk needs root."""
    rng, states = random.Random(0), Counter()
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256m", "tmpfs", scratch], check=True)
        try:
            root, out = _project(data, Path(scratch), photos)
            commands = {
                "apply": [*TAGVOTE, "apply", out, "--for", "photoprism", "--yes"],
                "undo": [*TAGVOTE, "undo", out],
            }
            old = _digests(root)
            _timed(commands["apply"])
            new = _digests(root)
            _timed(commands["undo"])
            for stop in [_kill, _fill] * rounds:
                for name, goal in (("apply", new), ("undo", old)):
                    stop(commands[name], root, rng)
                    now = _digests(root)
                    named = (n for n in now.keys() | old.keys() if not n.startswith(".tagvote-"))
                    assert all(now.get(n) in (old.get(n), new.get(n)) for n in named)
                    state = "old" if now == old else "new" if now == new else "mixed"
                    states[stop.__name__[1:], name, state] += 1
                    _timed(commands[name])
                    assert _digests(root) == goal
        finally:
            subprocess.run(["umount", "--lazy", scratch], check=True)
    rows = [(*key, count) for key, count in sorted(states.items())]
    report("Stops, after which all files were whole", ["Stop", "In", "Left", "Times"], rows)


def _kill(command, root, rng):
    """Most kills wait for the first change, since replacing is the shortest part."""
    before = root.stat().st_mtime_ns
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    waits = rng.random() < 0.7
    while waits and process.poll() is None and root.stat().st_mtime_ns == before:
        time.sleep(0.001)
    time.sleep(rng.uniform(0, 0.02 if waits else 4))
    process.kill()
    process.wait()


def _fill(command, root, rng):
    """At the start, or once the first file has changed."""
    before, ballast = root.stat().st_mtime_ns, root.with_name("ballast")
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    waits = rng.random() < 0.5
    with ballast.open("wb", buffering=0) as file:
        room = 100_000_000 if waits else int(10 ** rng.uniform(4, 7.8))
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(root).free - room)
        while waits and process.poll() is None and root.stat().st_mtime_ns == before:
            time.sleep(0.001)
        while waits and process.poll() is None:
            if (free := shutil.disk_usage(root).free) > 0:
                with suppress(OSError):
                    os.posix_fallocate(file.fileno(), ballast.stat().st_size, free)
        assert b"Traceback" not in (said := process.communicate()[1]), said
    ballast.unlink()


def _project(data, folder, photos, size=None):
    """Photos with keywords in XMP and IPTC, and a run in which a person marked one on each."""
    seeds, root, out = folder / "seeds", folder / "photos", folder / "out"
    shutil.copytree(data / "full-size", seeds, copy_function=shutil.copyfile)
    for number, path in enumerate(sorted(seeds.iterdir()) if size else ()):
        if number < 10:
            Image.open(path).resize(size).save(path, quality=98, subsampling=0)
        else:
            path.unlink()
    given = [f"-{field}={word}" for field in FIELDS for word in WORDS]
    subprocess.run(["exiftool", "-q", "-m", "-overwrite_original", *given, seeds], check=True)
    files = sorted(seeds.iterdir())
    root.mkdir()
    for row in range(photos):
        content = files[row % len(files)].read_bytes().replace(b"holiday", b"%07d" % row)
        (root / f"{row}.jpg").write_bytes(content)
    shutil.rmtree(seeds)
    rows = (f"{row}.jpg,wrong,0" for row in range(photos))
    (folder / "judgements.csv").write_text("\n".join(["image,tag,relevant", *rows]))
    np.save(folder / "vectors.npy", np.random.default_rng(0).normal(size=(photos, 8)))
    _run(root, out)
    return root, out


def _run(root, out, environment=None):
    files = (
        "--judgements",
        root.parent / "judgements.csv",
        "--embeddings",
        root.parent / "vectors.npy",
    )
    _timed([*TAGVOTE, "run", root, "--out", out, *files], environment)


def _timed(command, environment=None):
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    ended = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert ended.returncode == 0, ended.stderr
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, sum(after[:2]) - sum(before[:2])


def _digests(root):
    return {path.name: hashlib.sha256(path.read_bytes()).digest() for path in root.iterdir()}
