"""`rosenblatt train`."""

from __future__ import annotations

from argparse import Namespace
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from rosenblatt.cli.coursework import rule_settings, train_unscaled
from rosenblatt.cli.evaluate import score, show_evaluation
from rosenblatt.cli.guards import guard_inputs, guard_model, guard_text
from rosenblatt.cli.inputs import Notes, dataset_of, files_of, tables_of
from rosenblatt.cli.rule_run import run_document, show_scaled_run
from rosenblatt.cli.task import TaskChoice
from rosenblatt.cli.terminal import note, show, show_json
from rosenblatt.cli.train_notes import describe
from rosenblatt.cli.vocabulary import with_vocabulary
from rosenblatt.errors import DataError
from rosenblatt.evaluation import Evaluation
from rosenblatt.io.name_list import read_names
from rosenblatt.model.fitted import FittedModel
from rosenblatt.model.options import Options
from rosenblatt.model.predictor import AnyModel
from rosenblatt.model_file import save
from rosenblatt.regression_errors import Errors
from rosenblatt.rules import rule_named
from rosenblatt.streaming.checkpoint import Checkpoint
from rosenblatt.streaming.dataset import DiskDataset
from rosenblatt.streaming.files import Files, labelled
from rosenblatt.table import RowStore, Table
from rosenblatt.training.fit import fit, fit_regression


def run(arguments: Namespace) -> None:
    if arguments.rate is not None and not arguments.rule:
        raise DataError("--rate needs a --rule. The default rule has no rate to tune.")
    guard_inputs(
        [arguments.output, arguments.report], arguments.data, arguments.test, arguments.names_file
    )
    guard_model(arguments.output)
    guard_text(arguments.report, b"<!doctype html")
    files, options, notes = files_of(arguments), _options(arguments), Notes()
    names = read_names(arguments.names_file) if arguments.names_file else ()
    files = replace(files, options=files.options | {"names": names}, placed=bool(arguments.report))
    if arguments.unscaled:
        train_unscaled(files, options, arguments)
        return
    checkpoint = _checkpoint(files, options, arguments.output)
    # Files come before printing, which a closed pipe can cut short, and the model before all else.
    with checkpoint.until_saved() if checkpoint else nullcontext():
        model, rows = _fit(files, options, checkpoint, arguments, notes)
        if names and model.layout.from_sparse:
            model = with_vocabulary(model, names, arguments.data, notes)
        if arguments.output:
            save(model, arguments.output)
    notes.mention_unlabelled()
    describe(model, notes)
    test, failure = None, None
    try:
        test = _test(model, rows, files, arguments)
    except (DataError, OSError) as error:
        failure = error
    if arguments.report and rows is not None:
        from rosenblatt.cli.report import write_report

        write_report(model, rows, test, notes.said, arguments)
    _show(model, test, notes, arguments)
    if arguments.report:
        note(f"Wrote {arguments.report}.")
    if arguments.output:
        note(f"Saved {arguments.output}, fitted on all {model.n_rows:,} rows.")
    else:
        note("To save the model, add -o MODEL.")
    if failure:
        raise failure


def _options(arguments: Namespace) -> Options:
    learner = None
    if arguments.rule:
        given = {"eta0": arguments.rate, "max_iter": arguments.epochs}
        chosen = {name: value for name, value in given.items() if value is not None}
        chosen |= rule_settings(arguments)
        learner = rule_named(arguments.rule)(random_state=arguments.seed, **chosen)
    return Options(
        learner,
        linear=arguments.linear,
        max_iter=None if learner else arguments.epochs,
        class_weight="balanced" if arguments.balanced else None,
        false_positive_rate=arguments.false_positive_rate,
        threshold=arguments.threshold,
        costs=arguments.costs,
        positive=arguments.positive,
        group=arguments.group,
        time=arguments.time,
        text=arguments.text,
        ignore=arguments.ignore,
        use=arguments.use,
        random_state=arguments.seed,
    )


def _checkpoint(files: Files, options: Options, output: Path | None) -> Checkpoint | None:
    if output is None or (identity := files.identity()) is None:
        return None
    checkpoint = Checkpoint(Path(f"{output}.checkpoint"), repr((identity, options)), files.budget)
    if checkpoint.states:
        note(f"Resuming from {checkpoint.path}.")
    return checkpoint


def _fit(
    files: Files,
    options: Options,
    checkpoint: Checkpoint | None,
    arguments: Namespace,
    notes: Notes,
) -> tuple[AnyModel, RowStore | None]:
    """The model, and its rows if they are at hand."""
    if arguments.workers or arguments.scheduler:
        from rosenblatt.cli.cluster import fit_on_cluster

        return fit_on_cluster(files, options, arguments, notes), None
    files = replace(files, memory=checkpoint.budget) if checkpoint else files
    data = files.whole() if arguments.shuffle is False else files.whole_if_it_fits()
    task = TaskChoice(arguments, notes)
    with dataset_of(task.peek(data), files, notes, task.numeric) as dataset:
        model = (fit_regression if task.numeric else fit)(dataset, options, checkpoint)
    if isinstance(data, Table):
        return model, labelled(data)
    assert isinstance(dataset, DiskDataset)
    return model, dataset if arguments.report else None


def _test(
    model: AnyModel, rows: RowStore | None, files: Files, arguments: Namespace
) -> Evaluation | Errors | None:
    notes = Notes()
    if arguments.test:
        tables = tables_of(
            replace(files, source=arguments.test, like=model.schema, placed=False), notes
        )
        return score(model, tables, arguments.test, notes)
    if isinstance(rows, Table) and rows.test is not None:
        return score(model, [rows.test], "the file's test set", notes)
    return None


def _show(
    model: AnyModel,
    test: Evaluation | Errors | None,
    notes: Notes,
    arguments: Namespace,
) -> None:
    held_out = model.evaluation
    assert held_out is not None
    rule = model.rule if isinstance(model, FittedModel) else None
    if arguments.json:
        result: dict[str, object] = {**held_out.as_dict(), "rows": model.n_rows}
        result |= {"held_out_rows": held_out.rows, "unlabelled_rows": notes.unlabelled}
        result |= {
            "task": "classification" if len(model.classes) else "regression",
            "label": model.layout.label,
            "left_out": model.schema.unused,
            "notes": notes.said,
        }
        result |= {
            "stop_reason": rule.stop_reason_ if rule else "max_iter",
            "test": test and test.as_dict(),
        }
        units, line = model.encoder.units, model.line_evaluation
        result |= {"units": units.size if units else 0, "line": line and line.as_dict()}
        show_json(result | (run_document(rule) if arguments.coursework else {}))
        return
    if arguments.coursework and isinstance(model, FittedModel):
        show_scaled_run(model)
    show()
    show_evaluation(held_out)
    if test:
        show()
        show_evaluation(test)
    show()
