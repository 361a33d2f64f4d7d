"""A competition harness for binary classification."""
