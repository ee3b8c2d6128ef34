"""The errors and warnings that a user's input can cause."""


class DataError(ValueError):
    """The data is broken, ambiguous or past a limit. The message names the cause."""


class ModelFileError(ValueError):
    """A model cannot be saved, or a file is not a whole model that this release can open."""


class DataWarning(UserWarning):
    """The data was usable, but something in it deserves a look."""


class DivergenceWarning(UserWarning):
    """The learning rate was too large, and the loss grew."""
