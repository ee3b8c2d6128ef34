"""`rosenblatt train` with `--workers` or `--scheduler`."""

from __future__ import annotations

from argparse import Namespace

from rosenblatt.classifier import Classifier
from rosenblatt.cli.inputs import Notes
from rosenblatt.cli.terminal import row_progress
from rosenblatt.distributed.connection import joined_cluster, local_cluster
from rosenblatt.distributed.files import fit_files, sources_of
from rosenblatt.distributed.training import refuse_unmixable
from rosenblatt.errors import DataError
from rosenblatt.streaming.files import Files
from rosenblatt.table import Table


def fit_on_cluster(
    model: Classifier, files: Files, arguments: Namespace, notes: Notes
) -> Table | None:
    if arguments.report:
        raise DataError("--report draws rows, and on a cluster the rows stay with the workers.")
    # Mistakes that can be found here are refused before a cluster is started.
    refuse_unmixable(model)
    sources_of(files)
    if files.memory:
        notes.say("--memory has no effect on a cluster, where each worker has its own limit.")
    workers = arguments.workers
    cluster = local_cluster(workers) if workers else joined_cluster(arguments.scheduler)
    with cluster as client, row_progress() as progress:
        account = fit_files(model, files, client, progress)
    for text in account.notes:
        notes.say(text)
    notes.unlabelled += account.unlabelled
    return None
