"""Modelling tools for entries: scikit-learn estimators that keep column names."""

# Lazily, so that reading a column or a summary needs no scikit-learn.
lazy from harness.models.dates import DateFeatures
lazy from harness.models.logit import FitWarning, Logit
lazy from harness.models.preprocessor import Preprocessor
lazy from harness.models.selection import DropCollinear, ForwardSelect

__all__ = ["DateFeatures", "DropCollinear", "FitWarning", "ForwardSelect", "Logit", "Preprocessor"]
