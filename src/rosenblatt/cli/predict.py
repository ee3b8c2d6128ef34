"""`rosenblatt predict`."""

import sys
from argparse import Namespace
from contextlib import nullcontext

from rosenblatt.cli.inputs import Notes, files_of, guard_outputs, tables_for
from rosenblatt.io.atomic import replacing
from rosenblatt.io.model_file import load
from rosenblatt.io.output import predictions_csv


def run(arguments: Namespace) -> None:
    model, output = load(arguments.model), arguments.output
    guard_outputs([output], arguments.model, arguments.data)
    with replacing(output) if output else nullcontext(sys.stdout.buffer) as stream:
        for n, table in enumerate(tables_for(model, files_of(arguments), Notes())):
            stream.write(predictions_csv(model, table, header=n == 0, named=arguments.data != "-"))
