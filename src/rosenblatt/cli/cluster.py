"""`rosenblatt train` with `--workers` or `--scheduler`."""

from __future__ import annotations

from argparse import Namespace

from rosenblatt.cli.inputs import Notes
from rosenblatt.cli.task import TaskChoice
from rosenblatt.cli.terminal import row_progress
from rosenblatt.distributed.connection import joined_cluster, local_cluster
from rosenblatt.distributed.files import read_files
from rosenblatt.distributed.tasks import running
from rosenblatt.distributed.training import refuse_unmixable
from rosenblatt.errors import DataError
from rosenblatt.io.shared_plan import sources_of
from rosenblatt.model.options import Options
from rosenblatt.model.predictor import AnyModel
from rosenblatt.streaming.files import Files
from rosenblatt.training.fit import fit, fit_regression


def fit_on_cluster(files: Files, options: Options, arguments: Namespace, notes: Notes) -> AnyModel:
    if arguments.report:
        raise DataError("--report draws rows, and on a cluster the rows stay with the workers.")
    # Mistakes that can be found here are refused before a cluster is started.
    if options.learner is not None:
        refuse_unmixable(options.learner)
    sources_of(files.source, files.options)
    if files.memory:
        notes.say("--memory has no effect on a cluster, where each worker has its own limit.")
    workers = arguments.workers
    cluster = local_cluster(workers) if workers else joined_cluster(arguments.scheduler)
    with cluster as client, row_progress() as progress, running():
        task = TaskChoice(arguments, notes)
        dataset, account = read_files(files, client, progress, task.settle)
        for text in account.notes:
            notes.say(text)
        notes.unlabelled += account.unlabelled
        return (fit_regression if task.numeric else fit)(dataset, options)
