"""MODEL as the flags of a command change it."""

from argparse import Namespace
from dataclasses import replace

from rosenblatt.cli.task import refuse_class_flags
from rosenblatt.columns.labels import positive_code
from rosenblatt.model.predictor import AnyPredictor, Predictor, any_predictor, with_probabilities
from rosenblatt.model.regression import FittedRegression
from rosenblatt.model_file import load_plain


def loaded(arguments: Namespace) -> AnyPredictor:
    model = any_predictor(load_plain(arguments.model))
    if isinstance(model, FittedRegression) or not len(model.classes):
        refuse_class_flags(arguments)
        return model
    return _deciding(model, arguments)


def _deciding(model: Predictor, arguments: Namespace) -> Predictor:
    """The model with the threshold, costs or positive class of the flags, for this run only."""
    if not (arguments.threshold or arguments.costs or arguments.positive):
        return model
    model = with_probabilities(model)
    options = replace(model.options, positive=arguments.positive or model.options.positive)
    if arguments.threshold or arguments.costs:
        chosen = {"threshold": arguments.threshold, "costs": arguments.costs}
        model.adopt(replace(options, false_positive_rate=None, **chosen))
    elif positive_code(options.positive, model.classes) != model.positive_code:
        model.options = replace(options, costs=None)  # The decisions stay, but not their costs.
    return model
