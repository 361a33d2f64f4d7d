"""Modelling tools for entries: scikit-learn estimators that keep column names."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness.models.dates import DateFeatures
    from harness.models.logit import FitWarning, Logit
    from harness.models.preprocessor import Preprocessor
    from harness.models.selection import DropCollinear, ForwardSelect

__all__ = ["DateFeatures", "DropCollinear", "FitWarning", "ForwardSelect", "Logit", "Preprocessor"]


def __getattr__(name: str) -> object:
    """Imports on first use, so that reading a column or a summary needs no scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # All at once, so that a process that entries are forked from has them all.
    from harness.models import dates, logit, preprocessor, selection

    return (vars(dates) | vars(logit) | vars(preprocessor) | vars(selection))[name]


def __dir__() -> list[str]:
    return __all__
