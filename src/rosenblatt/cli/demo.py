"""`rosenblatt demo`."""

from argparse import Namespace

from rosenblatt import demos
from rosenblatt.cli.terminal import note, show


def run(arguments: Namespace) -> None:
    page = demos.run(arguments.names, arguments.output, show)
    note(f"Wrote the figures and {page}.")
