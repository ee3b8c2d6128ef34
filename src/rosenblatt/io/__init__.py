"""Data files in, predictions and model files out."""
