"""Modelling tools for entries: scikit-learn estimators that keep column names."""

from harness.models.dates import DateFeatures
from harness.models.logit import FitWarning, Logit
from harness.models.preprocessor import Preprocessor
from harness.models.selection import DropCollinear, ForwardSelect

__all__ = ["DateFeatures", "DropCollinear", "FitWarning", "ForwardSelect", "Logit", "Preprocessor"]
