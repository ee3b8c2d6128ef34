"""E-mail and folders of documents: messages, mbox files, Maildirs, and archives of them."""

from rosenblatt.io.mail.message import message_text
from rosenblatt.io.mail.reader import is_mail, read_mail

__all__ = ["is_mail", "message_text", "read_mail"]
