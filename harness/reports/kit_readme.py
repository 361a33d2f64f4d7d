"""The README that teams find in a kit."""

from collections.abc import Mapping

from harness.competition.loading import Data
from harness.competition.rules import Rules
from harness.metrics import SCORE_WORDS
from harness.phrases import listed
from harness.reports.text import markdown_text
from harness.sandbox.versions import installed_versions

_NAMED = ("python", "scikit-learn", "pandas", "numpy", "statsmodels", "lightgbm", "xgboost")

_CONTENTS = {
    "train": "rows to learn from",
    "validation": "labelled rows to try a model on; entries are not fitted on them",
    "test": "rows to predict, without their labels",
    "long": "rows of id, code and count; a model gets each code as a sparse column",
}

_README = """\
# {title}

Predict the probability that **{target}** is **{positive}**.
Entries are ranked by {score}; {better} is better. For classification error, a probability above
{cutoff} counts as positive. The baseline to beat gives every row {share:.6g}, the
share of positives in the training rows.

| file | what it is |
|---|---|
{tables}
| `submissions/starter.py` | a working entry |
| `sample_predictions.csv` | the form of a prediction file, filled with the baseline |
| `competition.toml` | the rules; changing your copy does not change the real ones |

## Make an entry

With `harness` installed as your instructor says, run these in this folder:

```sh
harness explore          # look at the data
harness check starter    # rehearse the real run, on training rows
harness explain starter  # read the model
harness tune starter     # search for better parameters
harness predict starter data/test.csv --out predictions.csv
```

Copy `submissions/starter.py` to `submissions/TEAM.py`, under your team's name, and improve it.
The same commands then take `TEAM` in place of `starter`.

`build()` returns an unfitted model with `fit(X, y)` and `predict_proba(X)`. `X` is a pandas frame
without the id and the target, and `y` is 1 for the positive class and 0 otherwise. Data arrives
only that way: in the real run an entry cannot open the data files or use the network. It has
{seconds:g} seconds and {memory_mb:,} MB. In a notebook, `harness.load(".")` gives the same frames.

Entries are scored with {versions}.
Use the same: an entry that works with other versions may fail there, or score differently.

## Hand in one of these

- `TEAM.py`, or `TEAM.zip` with `model.py` and its helpers
- `TEAM.ipynb`, a notebook that defines `build`
- `TEAM.R`, which defines `fit_predict <- function(train, test)`
- `TEAM.csv`, like `sample_predictions.csv`, with a row for each test id in any order
"""


def kit_readme(rules: Rules, data: Data, rows: Mapping[str, int]) -> str:
    """`rows` counts the rows of each of the kit's tables."""
    installed = installed_versions(with_r=False)
    cutoff = rules.scoring.cutoff
    return _README.format(
        title=markdown_text(rules.title),
        target=markdown_text(data.split.target),
        positive=markdown_text(data.positive_name),
        score=SCORE_WORDS[rules.scoring.rank_by],
        better="higher" if rules.scoring.rank_by == "auc" else "lower",
        cutoff="the training share" if cutoff == "prevalence" else cutoff,
        share=data.split.train_share,
        tables="\n".join(
            f"| `data/{name}.csv` | {count:,} {_CONTENTS[name]} |" for name, count in rows.items()
        ),
        versions=listed([f"{name} {installed[name]}" for name in _NAMED if name in installed], 9),
        seconds=rules.limits.seconds,
        memory_mb=rules.limits.memory_mb,
    )
