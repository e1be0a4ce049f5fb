"""The groups of flags that commands share. A flag's `dest` is its keyword in the Python API."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError

from lastuse.datalog.engines import ENGINES, variants
from lastuse.frontend.nesting import NestingLimits
from lastuse.rewrite.pipeline import PASSES

_SIZE_SUFFIXES = {"": 0, "k": 10, "m": 20, "g": 30, "t": 40}


def count(text: str) -> int:
    if not re.fullmatch(r"[0-9][0-9_]{0,30}(?<!_)", text):
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0")
    return int(text.replace("_", ""))


def size(text: str) -> int:
    """A number of bytes, such as `512`, `64K` or `2GiB`. The suffixes are powers of 1,024."""
    found = re.fullmatch(r"([0-9]{1,30}) ?(?:([kmgt])i?)?b?", text.lower())
    if found is None:
        raise ArgumentTypeError(f"{text!r} is not a size such as 4096, 64K or 2G")
    return int(found[1]) << _SIZE_SUFFIXES[found[2] or ""]


def _size_or_none(text: str) -> int | None:
    return None if text == "none" else size(text)


def _positions(text: str) -> list[int]:
    return [count(item.strip()) for item in text.split(",")]


def add_program_options(parser: ArgumentParser, *, optional: bool = False) -> None:
    """FILE, and the flags of everything in `lastuse.Options`."""
    parser.add_argument(
        "source",
        metavar="FILE",
        nargs="?" if optional else None,
        help="MLIR as text or bytecode; - is standard input",
    )
    add_rule_options(parser)
    add_ownership_options(parser)
    add_input_options(parser)
    parser.add_argument("--timing", action="store_true", help="print the time of each phase")


def add_rule_options(parser: ArgumentParser, *, variant: bool = True) -> None:
    add = parser.add_argument_group("rules").add_argument
    add("--engine", metavar="NAME", help=f"{', '.join(ENGINES)}; auto is Soufflé if it is on PATH")
    if variant:
        add("--variant", metavar="NAME", help=", ".join(variants()))
    add("--rules", metavar="FILE.dl", action="append", help="your own rules; may be repeated")
    add("--ops", metavar="FILE", action="append", help="your own ops, in TOML; may be repeated")
    add(
        "--max-inlined-constant-bytes",
        metavar="N|none",
        type=_size_or_none,
        help="the largest constant that optimize-closures inlines (default 256)",
    )


def add_ownership_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the entry function and its arguments").add_argument
    add("--entry", metavar="NAME", help="default: main, or else the only public function")
    add(
        "--donate",
        metavar="N,...",
        type=_positions,
        action="extend",
        help="the entry function may overwrite these arguments, counted from 0",
    )
    add(
        "--distinct-arguments",
        action="store_true",
        help="the memref arguments of public functions do not overlap",
    )


def add_input_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("input").add_argument
    add("--split-input-file", action="store_true", help="cases are separated by // -----")
    add("--dump", metavar="N", type=int, help="read dump N of a log, from 1; -1 is the last")
    add("--syntax-tool", metavar="PROGRAM", help="an mlir-opt that translates custom syntax")
    add("--max-file-size", metavar="SIZE", type=size, help="refuse a larger input (default 4G)")
    add(
        "--max-nesting",
        metavar="N",
        type=count,
        help=f"of regions (default {NestingLimits().regions})",
    )
    add(
        "--max-bracket-nesting",
        metavar="N",
        type=count,
        help=f"in types and attributes (default {NestingLimits().brackets})",
    )


def add_pass_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-p",
        "--passes",
        metavar="PASS,...",
        help=f"{', '.join(PASSES)}; by default the level of the IR chooses",
    )


def add_verify_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--no-verify",
        dest="verify",
        action="store_false",
        help="skip the checker, which otherwise certifies the result",
    )


def add_run_options(parser: ArgumentParser) -> None:
    parser.add_argument("--inputs", metavar="IN.npz", help="the arguments, as arg0, arg1, ...")
    add = parser.add_argument_group("limits of a run").add_argument
    add("--max-steps", metavar="N", type=count, help="executed ops (default 100000000)")
    add("--max-call-depth", metavar="N", type=count, help="nested calls (default 50000)")
    add("--max-memory", metavar="SIZE", type=size, help="of live buffers (default 16G)")


def add_model_options(parser: ArgumentParser, *, compiled: bool = True) -> None:
    add = parser.add_argument_group(
        "a model; flags that lastuse does not know go to IREE"
    ).add_argument
    if compiled:
        add("--compiled", action="store_true", help="treat IR as a model too, and compile it")
    add(
        "--parameters",
        metavar="[SCOPE=]FILE",
        type=_archive,
        help="the archive of external weights",
    )


def _archive(text: str) -> str | dict[str, str]:
    scope, found, path = text.partition("=")
    return {scope: path} if found and not os.path.exists(text) else text  # noqa: PTH110
