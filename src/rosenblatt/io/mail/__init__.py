"""E-mail and folders of documents: messages, mbox files, Maildirs, and archives of them."""

from importlib import import_module
from typing import TYPE_CHECKING

from rosenblatt.io.mail.recognising import is_mail

if TYPE_CHECKING:
    from rosenblatt.io.mail.message import message_text
    from rosenblatt.io.mail.reader import read_mail

__all__ = ["is_mail", "message_text", "read_mail"]
# These load the compiler, which a table that is only asked `is_mail` has no need of.
_MODULES = {"message_text": "message", "read_mail": "reader"}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
