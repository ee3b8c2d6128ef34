"""The command line: arguments, messages and exit status."""

import errno
import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module

from rosenblatt.cli.arguments import parsed
from rosenblatt.cli.compiling import compiling_once
from rosenblatt.cli.terminal import note
from rosenblatt.errors import DivergenceWarning


def main(words: Sequence[str] | None = None, own_process: bool = False) -> int:
    arguments = parsed(words)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: note(f"Note: {message}")
        warnings.simplefilter("error", DivergenceWarning)
        try:
            for_tables = arguments.command != "cancel"
            within_budget = bool(getattr(arguments, "memory", None))
            with compiling_once(for_tables, alone=within_budget) if own_process else nullcontext():
                command = import_module(f"rosenblatt.cli.{arguments.command}")
                if own_process:  # Imports make many objects and no garbage.
                    gc.freeze()
                    gc.set_threshold(100_000)
                    gc.enable()
                command.run(arguments)
                sys.stdout.flush()
        except KeyboardInterrupt:
            note("Stopped.")
            return 130
        except (ValueError, OSError, ImportError, MemoryError, DivergenceWarning) as error:
            if not _is_closed_pipe(error):
                note(f"Error: {_wording(error)}")
                return 1
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def run() -> None:
    """The `rosenblatt` program."""
    # As an exception, a request to end lets temporary files be removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.disable()
    status = main(own_process=True)
    gc.freeze()  # Collecting at exit would take a fifth of a short run.
    sys.exit(status)


def _is_closed_pipe(error: BaseException) -> bool:
    """The reader has all it wants, as with `| head`. Windows calls that an invalid argument."""
    on_windows = sys.platform == "win32" and isinstance(error, OSError) and not error.filename
    return isinstance(error, BrokenPipeError) or (on_windows and error.errno == errno.EINVAL)  # type: ignore[attr-defined]


def _wording(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "Out of memory. Set a budget with --memory, and the data is streamed."
    if isinstance(error, DivergenceWarning):
        return f"{error} No model was written."
    return str(error)
