"""The commands and their flags. Nothing heavy is imported here."""

import os
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, NoReturn

from rosenblatt import __version__
from rosenblatt.cli import values
from rosenblatt.io.options import FORMATS, ReadOptions
from rosenblatt.rules import RULES

DATA_HELP = "a file, folder or glob, - for standard input, or iris, wine, breast-cancer or digits"
# The rules' parameters that flags for coursework set.
RULE_FLAGS = {
    "keep": "--keep",
    "ties": "--ties",
    "max_updates": "--max-updates",
    "shuffle": "--file-order",
    "trace": "--trace",
}
CLASS_FLAGS = {
    **{name: f"--{name}" for name in ("rule", "balanced", "threshold", "costs", "positive")},
    "false_positive_rate": "--false-positive-rate",
    "probabilities": "--probabilities",
    "answer": "--as",
    "new_class": "--new-class",
}


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"Error: {message}. See `{self.prog} --help`.\n")


def parser() -> ArgumentParser:
    root = Parser(
        prog="rosenblatt",
        description="Perceptron and ADALINE models for tables, text and e-mail.",
        epilog="Try: rosenblatt train iris",
    )
    root.add_argument("--version", action="version", version=f"rosenblatt {__version__}")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, model: bool = True) -> ArgumentParser:
        added = commands.add_parser(
            name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}."
        )
        if model:
            added.add_argument("model", type=Path, metavar="MODEL", help="a model file")
        return added

    _train(command("train", "fit a model, and measure it on held-out rows", model=False))

    predict = command("predict", "write each row's prediction, and how sure it is, as CSV")
    add = predict.add_argument
    add("-o", "--output", type=Path, metavar="FILE", help="write this CSV file")
    add(
        "--copy",
        action="append",
        default=[],
        metavar="COLUMN",
        help="add a column of DATA, such as an id",
    )
    add("--probabilities", action="store_true", help="add a column p_CLASS for each class")
    add(
        "--top",
        type=values.count,
        metavar="K",
        help="only the K likeliest positives or highest numbers",
    )
    add("--columns", metavar="LIST", help="choose, order and rename: id,prediction=Survived")
    _decision(predict)
    _data(predict)

    evaluate = command("evaluate", "score a model on labelled rows")
    _json(evaluate)
    _decision(evaluate)
    _data(evaluate)

    learn = command("learn", "update a model with more rows, or start one")
    learn.add_argument(
        "--as",
        dest="answer",
        type=values.class_name,
        metavar="CLASS",
        help="correct every row to this",
    )
    learn.add_argument("--new-class", action="store_true", help="let --as start a class")
    learn.add_argument("--undo", action="store_true", help="take back the last learn; give no DATA")
    _task(learn)
    _json(learn)
    _data(learn, required=False)

    explain = command("explain", "show the strongest features, or what decided each row")
    explain.add_argument(
        "--top", type=values.count, default=10, metavar="N", help="how many features to list (10)"
    )
    explain.add_argument(
        "--rows", type=values.count, default=20, metavar="N", help="how many rows to explain (20)"
    )
    _json(explain)
    _data(explain, required=False, streams=False)

    add = command("export", "write a model as ONNX, or as one SQL query").add_argument
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="ending in .onnx or .sql")
    add("--table", metavar="NAME", help="the one that the SQL selects from (data)")
    add(
        "--copy",
        action="append",
        default=[],
        metavar="COLUMN",
        help="add a column to the SQL's result",
    )

    _serve(command("serve", "answer over HTTP, and filter mail for spamc and mail servers"))

    separable = command("separable", "decide whether a plane separates the classes", model=False)
    _json(separable)
    _data(separable, streams=False)

    _cancel(command("cancel", "remove from one recording the noise heard in another", model=False))

    demo = command("demo", "run the classic experiments, and write their figures", model=False)
    demo.add_argument("names", nargs="*", metavar="NAME", help="such as iris or xor (all)")
    demo.add_argument(
        "-o",
        "--output",
        type=Path,
        default="rosenblatt-demo",
        metavar="FOLDER",
        help="where to write (%(default)s)",
    )
    return root


def parsed(words: Sequence[str] | None) -> Namespace:
    root = parser()
    arguments, rest = root.parse_known_args(words)
    root.prog += f" {arguments.command}"  # Its help is the one to point to.
    # argparse takes an optional DATA for absent if a flag comes before it.
    if getattr(arguments, "data", "") is None and len(rest) == 1 and not rest[0].startswith("--"):
        arguments.data = rest.pop()
    if rest:
        _refuse_extra(root, arguments, rest)
    if arguments.command == "learn" and arguments.undo == (arguments.data is not None):
        root.error("learn takes either DATA or --undo")
    if arguments.command == "train":
        given = any(getattr(arguments, name) is not None for name in RULE_FLAGS)
        arguments.coursework = given or arguments.unscaled
        arguments.rule = arguments.rule or ("perceptron" if arguments.coursework else None)
    task = getattr(arguments, "task", None)
    if task or class_flags(arguments) or arguments.command == "separable":
        arguments.numeric_label = task == "regression"
    return arguments


def _refuse_extra(root: ArgumentParser, arguments: Namespace, rest: list[str]) -> NoReturn:
    if "data" in arguments and all(map(os.path.exists, rest)):
        root.error("DATA is one file or folder. For several, put a glob in quotes: 'parts/*'")
    root.error(f"unrecognized arguments: {' '.join(rest)}")


def class_flags(arguments: Namespace) -> list[str]:
    """Those given that make sense only for classes."""
    return [flag for name, flag in CLASS_FLAGS.items() if getattr(arguments, name, None)]


def _train(train: ArgumentParser) -> None:
    add = train.add_argument
    add("-o", "--output", type=Path, metavar="MODEL", help="save the model, fitted on all rows")
    _task(train)
    add("--test", metavar="DATA", help="also score this file")
    add("--report", type=Path, metavar="PAGE.html", help="write a page about the model")
    add(
        "--names",
        type=Path,
        dest="names_file",
        metavar="FILE",
        help="names for the columns, or a vocabulary",
    )
    _json(train)

    add = train.add_argument_group("the model").add_argument
    add("--rule", choices=RULES, help="in place of the logistic delta rule")
    add("--rate", type=float, help="the learning rate of a --rule")
    add("--epochs", type=values.count, metavar="N", help="the most passes over the rows")
    add("--seed", type=int, default=0, metavar="N", help="for the folds and the shuffling (0)")
    add("--linear", action="store_true", help="a plain line, with no association units")
    add("--balanced", action="store_true", help="give each class the same total weight")
    for flag, purpose in [
        ("--text", "treat this column as free text"),
        ("--ignore", "leave this column out; can be repeated"),
        ("--use", "keep this column although it looks like a row id"),
    ]:
        add(flag, action="append", default=[], metavar="COLUMN", help=purpose)

    _coursework(train)
    add = _decision(train)
    add("--false-positive-rate", type=values.share, metavar="RATE", help="such as 0.001 or 0.1%%")

    add = train.add_argument_group("the held-out rows").add_mutually_exclusive_group().add_argument
    add("--group", metavar="COLUMN", help="test on new values of it, such as new customers")
    add("--time", metavar="COLUMN", help="test on the latest rows")

    add = train.add_argument_group("a Dask cluster").add_mutually_exclusive_group().add_argument
    add("--workers", type=values.count, metavar="N", help="start this many on this machine")
    add("--scheduler", metavar="ADDRESS", help="join a running one")
    _data(train)


def _coursework(train: ArgumentParser) -> None:
    about = "Each prints the updates and weights, and means --rule perceptron unless you name one."
    add: Callable[..., Any] = train.add_argument_group("coursework", about).add_argument
    add("--unscaled", action="store_true", help="one run on all the rows, the numbers as they are")
    add("--file-order", action="store_const", const=False, dest="shuffle", help="do not shuffle")
    add("--keep", choices=["last", "average", "pocket"], help="which weights predict")
    add("--ties", choices=["mistake", "positive", "negative"], help="what a score of 0 is")
    add("--max-updates", type=values.count, metavar="N", help="stop after this many")
    add("--trace", action="store_const", const=True, help="list every update of an --unscaled run")


def _cancel(cancel: ArgumentParser) -> None:
    add = cancel.add_argument
    add("noisy", type=Path, metavar="NOISY.wav", help="the wanted sound, with noise")
    add("reference", type=Path, metavar="REFERENCE.wav", help="the noise alone, at the same time")
    add("-o", "--output", type=Path, required=True, metavar="CLEAN.wav", help="the result")
    add(
        "--taps", type=values.count, default=256, metavar="N", help="samples of echo to model (256)"
    )
    add("--rate", type=float, default=0.01, help="higher follows change, but distorts (0.01)")
    _json(cancel)


def _serve(serve: ArgumentParser) -> None:
    add = serve.add_argument
    add(
        "--port",
        type=values.port,
        default=8000,
        metavar="N",
        help="for HTTP (8000); 0 takes a free one",
    )
    add("--spamd-port", type=values.port, metavar="N", help="also speak SpamAssassin's protocol")
    add("--learn", action="store_true", help="take corrections, and save them in MODEL")
    add = serve.add_argument_group("other machines").add_argument
    add(
        "--host",
        type=values.host,
        default="127.0.0.1",
        metavar="ADDRESS",
        help="to listen on (%(default)s)",
    )
    add("--token-file", type=Path, metavar="FILE", help="HTTP's token, or set ROSENBLATT_TOKEN")
    add(
        "--allow",
        type=values.network,
        action="append",
        default=[],
        metavar="NETWORK",
        help="spamd's only clients, such as 192.0.2.0/24; can be repeated",
    )


def _decision(command: ArgumentParser) -> Callable[..., Any]:
    """Returns the means to add another way of deciding."""
    group = command.add_argument_group("deciding between two classes")
    group.add_argument("--positive", metavar="CLASS", help="the one to find (spam, or the second)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--threshold", type=values.share, metavar="P", help="positive from this probability up")
    add(
        "--costs", type=values.costs, metavar="A:B", help="of a false positive and a false negative"
    )
    return add


def _task(command: ArgumentParser) -> None:
    tasks = "classification", "regression"
    command.add_argument("--task", choices=tasks, help="by default, what the label looks like")


def _json(command: ArgumentParser) -> None:
    command.add_argument("--json", action="store_true", help="print one JSON object")


def _data(command: ArgumentParser, required: bool = True, streams: bool = True) -> None:
    command.add_argument("data", nargs=None if required else "?", metavar="DATA", help=DATA_HELP)
    add: Callable[..., Any] = command.add_argument_group(
        "reading DATA", "Each is guessed unless you give it."
    ).add_argument
    add("--label", metavar="COLUMN", help="what to predict: a name, or a position from 1")
    if streams:
        add(
            "--memory",
            type=values.size,
            metavar="SIZE",
            help="stream data past this, such as 500MB",
        )
    add("--format", choices=FORMATS, metavar="NAME", help=", ".join(FORMATS))
    add("--separator", metavar="CHARACTER", help="or tab, space, comma, semicolon, bar")
    add("--decimal", metavar="MARK", help=". or ,")
    add("--quote", metavar="CHARACTER", help="or none")
    add("--encoding", metavar="NAME", help="such as utf-8, gbk or cp1252")
    add("--header", action=BooleanOptionalAction, help="whether the first row names the columns")
    add("--skip-rows", type=int, metavar="N", help="lines above the table")
    add("--sheet", metavar="NAME", help="of a workbook")
    add("--day-first", action="store_true", default=None, help="01/02/2024 is in February")
    add(
        "--month-first",
        action="store_false",
        default=None,
        dest="day_first",
        help="01/02/2024 is in January",
    )
    add("--transpose", action=BooleanOptionalAction, help="whether columns are the samples")
    add(
        "--categorical",
        action="append",
        default=[],
        metavar="COLUMN",
        help="its numbers are categories",
    )


def read_options(arguments: Namespace) -> dict[str, Any]:
    given = vars(arguments)
    return {field.name: given[field.name] for field in fields(ReadOptions) if field.name in given}
