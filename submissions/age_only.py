"""The simplest real model: a logistic regression on one column, written as an R formula."""

from harness.models import Logit


def build():
    return Logit("No.show ~ Age")
