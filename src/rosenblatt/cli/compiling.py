"""The first run compiles. It says so, and also compiles what every other kind of table needs."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from rosenblatt.cli.terminal import note


class Listener(logging.Handler):
    def __init__(self, stack: ExitStack, for_tables: bool, alone: bool) -> None:
        super().__init__()
        self.stack, self.for_tables, self.alone = stack, for_tables, alone
        self.heard: set[str] = set()
        self.warm_up: Any = None

    def emit(self, record: logging.LogRecord) -> None:
        if not self.heard:
            note("Compiling loops for this machine. They are kept for the next time...")
            if self.for_tables:
                from rosenblatt.cli.warm_up import is_due, shared_warm_up

                with suppress(OSError):
                    self.warm_up = is_due() and self.stack.enter_context(shared_warm_up(self.alone))
        self.heard.add(record.msg)


@contextmanager
def compiling_once(for_tables: bool, alone: bool) -> Iterator[None]:
    """A process that is `alone` starts no other to share the work."""
    log = logging.getLogger("rosenblatt.compiled")
    with ExitStack() as stack:
        log.setLevel(logging.INFO)
        log.addHandler(listener := Listener(stack, for_tables, alone))
        stack.callback(log.removeHandler, listener)
        yield
        if listener.warm_up and listener.heard == {"compiling"}:
            note("Compiling the loops for other kinds of data too. Ctrl-C skips it.")
            with suppress(KeyboardInterrupt):
                listener.warm_up()
