"""A competition harness for binary classification."""

from harness.api import load, run

__all__ = ["load", "run"]
