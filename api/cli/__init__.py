"""The command line. Each command is a module here, and a line in COMMANDS.

The module has an `EXAMPLE`, `add_arguments(parser)` and `execute(**arguments) -> exit status`.
Flags that were not given are left out of `arguments`, so defaults exist only in the Python API.
A command that is over as soon as it has printed sets `COLLECTS_GARBAGE = False`. One that sets
`TAKES_IREE_FLAGS` gets the flags that it does not know as `flags`.
"""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence

COMMANDS = {
    "compile": "compile a model with IREE, with our passes in place of its own",
    "opt": "remove needless copies, and print the program",
    "run": "optimise a program, run it on NumPy, and count its copies",
    "check": "test that the optimised program computes what the given one does",
    "verify": "certify that a program reads in place what it would read by value",
    "explain": "say where each copy is left, how large it is, and why it stays",
    "analyze": "show the relations that the rules derive",
    "facts": "write the input relations as files for Soufflé",
    "batch": "analyse a corpus into Parquet tables",
    "compare": "show what variants of the rules change, side by side",
    "report": "write one HTML page for a model, a program, or a result folder given as FILE",
}

FINDING, BAD_INPUT = 1, 2
_ENDING_SIGNALS = [each for each in signal.Signals if each.name in ("SIGHUP", "SIGTERM")]
# As shells report a process that the signal ended.
_INTERRUPTED, _PIPE_CLOSED = 128 + 2, 128 + 13


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status. Without `arguments`, this is the process."""
    is_process = arguments is None
    try:
        if is_process:
            _prepare_process()
        status = _run(sys.argv[1:] if arguments is None else arguments, is_process)
        if sys.stdout is not None:
            sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _PIPE_CLOSED
    except Exception as error:
        if os.environ.get("LASTUSE_DEBUG"):
            raise
        _report(error)
        return FINDING if getattr(error, "is_finding", False) else BAD_INPUT
    finally:
        if is_process:
            _finish_process()


def _run(arguments: Sequence[str], is_process: bool) -> int:
    if is_process and arguments and arguments[0] == "compile":
        from lastuse.compiler import standby

        standby.start()
    elif is_process and arguments and arguments[0] in COMMANDS:
        from lastuse.support.servers import BINDINGS

        BINDINGS.start()
    from lastuse.cli.parser import parse_arguments

    command, given = parse_arguments(arguments, COMMANDS)
    if is_process and not getattr(command, "COLLECTS_GARBAGE", True):
        gc.disable()
    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = _warn
        return int(command.execute(**given))


def _warn(message: object, *_: object, **__: object) -> None:
    text = str(message)
    print(text if "warning: " in text else f"lastuse: warning: {text}", file=sys.stderr)


def _report(error: Exception) -> None:
    from lastuse.support.errors import LastuseError

    if isinstance(error, LastuseError):
        message = str(error) if error.place else f"lastuse: {error}"
    elif isinstance(error, MemoryError):
        message = "lastuse: out of memory"
    elif isinstance(error, OSError):
        message = f"lastuse: {error}"
    else:
        cause = f"{type(error).__name__}: {str(error)[:200]}"
        message = f"lastuse: internal error ({cause}); LASTUSE_DEBUG=1 shows where"
    if sys.stderr is not None:
        print(message, file=sys.stderr)


def _end(received: int, _: object) -> None:
    """As an exception, the signal passes through all that removes children and temporary files."""
    _ignore_signals()
    sys.exit(128 + received)


def _ignore_signals() -> None:
    """A second signal would cut the cleaning up short, and `timeout` always sends two."""
    for number in (signal.SIGINT, *_ENDING_SIGNALS):
        signal.signal(number, signal.SIG_IGN)


def _prepare_process() -> None:
    for number in _ENDING_SIGNALS:
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _end)
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")


def _finish_process() -> None:
    _ignore_signals()
    try:
        if sys.stdout is not None:
            sys.stdout.flush()
    except OSError:
        # Python flushes once more as it ends, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    # Frozen objects are never collected, which spares the teardown of a huge IR.
    gc.freeze()
