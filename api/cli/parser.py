"""Builds the argument parser. Only the command that is asked for is imported."""

import argparse
from collections.abc import Mapping, Sequence
from importlib import import_module
from types import ModuleType
from typing import Any

import lastuse

_DESCRIPTION = "Removes and explains the copies in MLIR and IREE programs."
_EPILOG = """\
example:
  lastuse opt model.mlir -o optimised.mlir

exit status: 0 done, 1 a finding, 2 bad input or usage"""


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        from lastuse.datalog.engines import engine_versions

        found = engine_versions()
        print(f"lastuse {lastuse.__version__}")
        for engine in ("clingo", "souffle"):
            print(f"{engine} {found.get(engine, 'not found')}")
        print(f"iree-base-compiler {version('iree-base-compiler')}")
        parser.exit()


def load_command(name: str) -> ModuleType:
    return import_module(f"{__package__}.{name}")


def command_parser(name: str, summary: str) -> argparse.ArgumentParser:
    command = load_command(name)
    parser = argparse.ArgumentParser(
        prog=f"lastuse {name}",
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog="example:\n" + "\n".join(f"  {line}" for line in command.EXAMPLE.splitlines()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    command.add_arguments(parser)
    positionals = "".join(
        f" {a.metavar or a.dest}" + "..." * (a.nargs == "+")
        for a in parser._get_positional_actions()
    )
    parser.usage = f"%(prog)s{positionals} [options]"
    return parser


def parse_arguments(
    arguments: Sequence[str], commands: Mapping[str, str]
) -> tuple[ModuleType, dict[str, Any]]:
    """Return the module of the command, and the arguments that were given to it."""
    name = arguments[0] if arguments and arguments[0] in commands else _choose(arguments, commands)
    command, parser = load_command(name), command_parser(name, commands[name])
    if not getattr(command, "TAKES_IREE_FLAGS", False):
        return command, vars(parser.parse_intermixed_args(arguments[1:]))
    given, flags = parser.parse_known_intermixed_args(arguments[1:])
    return command, {**vars(given), "flags": flags}


def _choose(arguments: Sequence[str], commands: Mapping[str, str]) -> str:
    """Print the help or the version, or say that the command is unknown, and exit."""
    parser = argparse.ArgumentParser(
        prog="lastuse",
        description=_DESCRIPTION,
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="name the engines found")
    choices = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in commands.items():
        choices.add_parser(name, help=summary)
    return str(parser.parse_args(arguments).command)
