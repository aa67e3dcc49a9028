"""The `tagvote` command: its arguments, and how it ends. Each subcommand loads when it is used."""

import argparse
import errno
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from tagvote import __version__
from tagvote.cli.terminal import Terminal
from tagvote.edits.programs import PROGRAMS
from tagvote.errors import InputError
from tagvote.features.devices import DEVICES
from tagvote.features.registry import ENCODERS
from tagvote.methods.registry import AUTO, METHODS
from tagvote.progress import listening
from tagvote.verdicts.names import DEFAULT_PRECISION, LEAST_PRECISION, MOST_LOSS


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["reproduce"] and words[1:] not in (["-h"], ["--help"]):
        arguments = argparse.Namespace(command="reproduce", snakemake=words[1:])
    else:
        arguments = _parser().parse_args(words)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(
            stream, io.TextIOWrapper
        ):  # on Windows, a file or pipe would lack most letters
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with listening(Terminal()):
            module = "editing" if arguments.command in ("export", "apply", "undo") else "commands"
            status = getattr(import_module(f"tagvote.cli.{module}"), arguments.command)(arguments)
        sys.stdout.flush()
    except InputError as error:
        return _fail(str(error))
    except BrokenPipeError:  # as with `| head`. Python would try the pipe again when it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141  # as a shell reports SIGPIPE, which Windows lacks
    except MemoryError:
        return _fail("Memory ran out. Try fewer --cores: the same command goes on from here.")
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return _fail(
                f"{os.strerror(error.errno)}. Free some, and run the same command to go on."
            )
        return _fail(f"{error.filename or 'A file'} cannot be used: {error.strerror or error}.")
    except KeyboardInterrupt:
        print("\nStopped. Run the same command to go on.", file=sys.stderr)
        return 128 + signal.SIGINT
    return status or 0


def _fail(message: str) -> int:
    print(f"tagvote error: {message}", file=sys.stderr)
    return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "tagvote", description="Learn which of the tags on your photos can be trusted."
    )
    parser.add_argument("--version", action="version", version=f"tagvote {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, purpose, add_arguments in (
        ("run", "score every tag, and write tables and a review page", _run),
        ("update", "repeat the last run, with its source and options", _update),
        ("review", "open the review page, which keeps each mark as it is made", _review),
        ("search", "rank the photos for tags, a text, a word that they lack, or a photo", _search),
        ("export", "write a cleaned table, training set or sidecars into a new place", _export),
        ("apply", "make the edits in your photos and their sidecars", _apply),
        ("undo", "give back their bytes to the files that the last apply changed", _undo),
        ("reproduce", "run the papers' experiments in the current folder", _reproduce),
    ):
        described = f"{purpose[0].upper()}{purpose[1:]}."
        # An abbreviation would stop working when a flag is added.
        add_arguments(
            commands.add_parser(name, help=purpose, description=described, allow_abbrev=False)
        )
    return parser


def _run(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "source",
        metavar="SOURCE",
        type=_path,
        help="a folder of photos, a table, a training set, or a Flickr export",
    )
    add("--out", metavar="DIR", type=_path, required=True, help="a new folder, or an earlier run's")
    add(
        "--tags",
        metavar="LABELS",
        type=_path,
        help="take the tags not from the photos but from a table, COCO's .json or YOLO's .yaml; "
        "or say `folders` for a folder per class, `coco`, `yolo`, `huggingface`, or `keywords` for "
        "the photos' own (default: as in the last run)",
    )
    add("--embeddings", metavar="FILE", type=_path, help="your own vectors, a row for each photo")
    _add_judgements(
        parser, "files saved from the review page; by default the last run's, which these replace"
    )
    add(
        "--feature",
        metavar="NAME",
        help=f"{', '.join(ENCODERS)} or embeddings, or several joined by +",
    )
    add("--method", metavar="NAME", help=f"{', '.join(METHODS)} (default: {AUTO})")
    add("-k", metavar="N", type=_count, help="the most neighbours to ask (default: 4%% of photos)")
    _add_machine(parser)
    add(
        "--owner",
        metavar="NAME",
        help="who has one vote each: a column, creator, day, folder, album, none or auto",
    )
    add(
        "--column",
        metavar="ROLE=HEADER",
        type=_role_and_header,
        action="append",
        default=[],
        help="name a table's column, as in tags=Stichworte; may be repeated",
    )
    add("--tag-separator", metavar="TEXT", help="what separates the tags in a table's cell")
    promise = parser.add_mutually_exclusive_group().add_argument
    promise(
        "--precision",
        metavar="SHARE",
        type=_precision,
        help=f"of `remove` that should really be wrong (default: {DEFAULT_PRECISION})",
    )
    promise("--loss", metavar="SHARE", type=_share, help="instead: of good tags that may be lost")
    add(
        "--second-look",
        metavar="N",
        type=_count_or_zero,
        help="ask a vision-language model about the doubted tags of N photos; 0 turns it off "
        "(default: with siglip2, so many that a first run takes at most twice as long)",
    )
    add(
        "--predictions",
        metavar="FILE",
        type=_path,
        help="your own model's held-out class probabilities, as further evidence: a table with "
        "`image` and a column for each class, or a .npy file",
    )
    _add_limits(parser)
    _add_model(parser)
    add(
        "--refit",
        action="store_true",
        help="learn the BoVW vocabulary or autoencoder anew, and take embeddings in today's order",
    )


def _update(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", type=_path, help="the output folder of a run")
    _add_judgements(parser, "files saved from the review page; they join the earlier ones", "+")
    _add_machine(parser)
    _add_limits(parser)


def _review(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", type=_path, help="the output folder of a run")
    add("--port", metavar="N", type=_port, help="(default: any that is free)")
    add("--no-browser", action="store_true", help="only print the link")


def _search(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=_path, help="the output folder of a run")
    wanted = parser.add_mutually_exclusive_group(required=True).add_argument
    wanted("tags", metavar="TAG", nargs="*", default=[], help="case and spaces do not matter")
    wanted("--text", metavar="TEXT", help="describe the photos instead; they need no tags")
    wanted("--missing", metavar="WORD", help="the photos that lack it, the likeliest first")
    wanted("--like", metavar="PHOTO", help="those that look like it; give its name or path")
    parser.add_argument("--top", metavar="N", type=_count, help="print only the first N")
    _add_model(parser)


def _export(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", type=_path, help="the output folder of a run")
    add(
        "--out",
        metavar="PATH",
        type=_path,
        help="a new .csv, .xlsx, .jsonl or .parquet file, or a new folder for XMP sidecars; "
        "for a training set, a new folder or COCO .json gets it in its own form; "
        "without it, the changes are only shown",
    )
    _add_edit_options(parser)


def _apply(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=_path, help="the output folder of a run")
    _add_edit_options(parser)
    parser.add_argument("--yes", action="store_true", help="do not ask before writing")


def _undo(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=_path, help="the folder that apply was given")


def _add_edit_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--for",
        dest="program",
        metavar="PROGRAM",
        type=str.lower,
        choices=PROGRAMS,
        help=f"write the fields and files that it reads: {', '.join(PROGRAMS)}",
    )
    _add_judgements(parser, "files saved from the review page; they overrule the run's")
    add("--apply-verdicts", action="store_true", help="also remove tags whose verdict is `remove`")
    add(
        "--protect",
        metavar="TAG",
        nargs="+",
        action="extend",
        default=[],
        help="never remove these: tags, patterns like 'project*', or files with one on each line",
    )


def _reproduce(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "snakemake",
        metavar="ARGUMENT",
        nargs="*",
        help="passed to Snakemake; the default is the target `all` on all cores",
    )


def _add_judgements(parser: argparse.ArgumentParser, purpose: str, count: str = "*") -> None:
    parser.add_argument(
        "--judgements", metavar="FILE", type=_path, nargs=count, action="extend", help=purpose
    )


def _add_machine(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cores", metavar="N", type=_count, help="(default: all)")
    parser.add_argument(
        "--device",
        type=str.lower,
        choices=DEVICES,
        help="for the networks (default: the best found)",
    )


def _add_limits(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--fail-on",
        metavar="KIND=LIMIT",
        type=_limit,
        nargs="+",
        action="extend",
        default=[],
        help="exit with status 3 if there are more: `wrong` is the estimated share of wrong "
        "labels, and `leaks` and `outliers` are counts, as in wrong=0.05 leaks=0",
    )


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        metavar="FOLDER",
        type=_path,
        help="the pretrained network's files, so that nothing is downloaded",
    )


def _path(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (a Path raises on a name like ~draft)


def _count_or_zero(text: str) -> int:
    return 0 if text == "0" else _count(text)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"give a whole number from 1, not {text!r}")
    return int(text)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"give a port up to 65535, not {text!r}")
    return int(text)


def _share(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) <= MOST_LOSS:
        raise argparse.ArgumentTypeError(
            f"give a share above 0 and up to {MOST_LOSS}, like 0.05, not {text!r}"
        )
    return float(text)


def _precision(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not LEAST_PRECISION <= float(text) < 1:
        raise argparse.ArgumentTypeError(
            f"give a share from {LEAST_PRECISION} and below 1, like 0.8, not {text!r}"
        )
    return float(text)


def _limit(text: str) -> tuple[str, float]:
    kind, _, limit = text.lower().partition("=")
    is_share = limit.replace(".", "", 1).isdecimal() and float(limit) < 1
    if not {"wrong": is_share, "leaks": limit.isdecimal(), "outliers": limit.isdecimal()}.get(kind):
        raise argparse.ArgumentTypeError(
            f"write wrong=SHARE, leaks=COUNT or outliers=COUNT, like wrong=0.05, not {text!r}"
        )
    return kind, float(limit)


def _role_and_header(text: str) -> tuple[str, str]:
    role, equals, header = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write ROLE=HEADER, like image=Datei, not {text!r}")
    return role, header
