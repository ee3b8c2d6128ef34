"""The textbook rules as scikit-learn classifiers: check the input, call the engine."""
