"""The parts of `Classifier`: labels, folds, fitting, calibration, corrections, explanations."""
