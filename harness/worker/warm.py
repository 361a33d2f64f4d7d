"""Pay once, in the template, for what most entries would each pay for."""

import warnings

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from harness import models
from harness.worker.fit import seed_everything


def warm_up() -> None:
    """Tiny fits fill the lazy imports and caches that a first fit is slowed by."""
    seed_everything(0)
    for tool in models.__all__:
        getattr(models, tool)
    X = pd.DataFrame({"number": np.arange(8.0), "text": list("abababab")})
    y = pd.Series([0, 0, 1, 1] * 2)
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["number"]),
        (OneHotEncoder(handle_unknown="ignore"), ["text"]),
    )
    with warnings.catch_warnings(action="ignore"):
        make_pipeline(columns, LogisticRegression()).fit(X, y).predict_proba(X)
        make_pipeline(models.Preprocessor(), models.Logit()).fit(X, y).predict_proba(X)
        for trees in (RandomForestClassifier(1), HistGradientBoostingClassifier(max_iter=1)):
            trees.fit(X[["number"]], y).predict_proba(X[["number"]])
