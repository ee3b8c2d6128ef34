"""The command line: arguments, messages and exit status."""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from rosenblatt.cli.arguments import parser
from rosenblatt.cli.terminal import note
from rosenblatt.errors import DivergenceWarning


def main(words: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(words)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: note(f"Note: {message}")
        warnings.simplefilter("error", DivergenceWarning)
        try:
            from rosenblatt.cli.loading import load_command  # Only now, so --help is instant.

            load_command(arguments).run(arguments)
            sys.stdout.flush()
        except BrokenPipeError:  # The reader has all it wants, as with `| head`.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except KeyboardInterrupt:
            note("Stopped.")
            return 130
        except (ValueError, OSError, ImportError, MemoryError, DivergenceWarning) as error:
            note(f"Error: {_wording(error)}")
            return 1
    return 0


def run() -> None:
    """The `rosenblatt` program."""
    # As an exception, a request to end lets temporary files be removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.disable()  # Until the command's libraries are loaded.
    status = main()
    gc.freeze()  # Collecting at exit would take a fifth of a short run.
    sys.exit(status)


def _wording(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "Out of memory. Set a budget with --memory, and the data is streamed."
    if isinstance(error, DivergenceWarning):
        return f"{error} No model was written."
    return str(error)
