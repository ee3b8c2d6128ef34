"""The perceptron and ADALINE: exact rules on arrays, and `Classifier` for data as it comes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names load on first use, so that `rosenblatt --help` pays for neither Numba nor scikit-learn.
_HOMES = {
    "Adaline": "rules.adaline",
    "AdalineSGD": "rules.adaline_sgd",
    "Classifier": "classifier",
    "DataError": "errors",
    "DivergenceWarning": "errors",
    "KernelPerceptron": "rules.kernel",
    "ModelFileError": "errors",
    "Perceptron": "rules.perceptron",
    "evaluate": "evaluation",
    "load": "io.model_file",
    "read": "io.reader",
    "save": "io.model_file",
    "separability": "separation",
}
_SUBMODULES = ("distributed", "plot")

__all__ = list(_HOMES)

if TYPE_CHECKING:
    pass


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*_HOMES, *_SUBMODULES]
