"""harness explore: from a competition's folder to its exploration and page."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

from harness.analysis.exploration import Exploration
from harness.competition.config import read_competition
from harness.competition.loading import load_data
from harness.reports.pages.explore import explore_pages
from harness.store.publish import publish
lazy from harness.analysis.explore import Labelled, explore

PAGES = Path("reports", "explore")


def explore_competition(folder: Path, *, top: int, columns: Sequence[str] = ()) -> Exploration:
    """Also writes the page, into PAGES in the folder."""
    competition = read_competition(folder)
    # scikit-learn is imported while Arrow parses, which it does without the GIL.
    with ThreadPoolExecutor(1) as meanwhile:
        meanwhile.submit(import_module, "harness.analysis.explore")
        data = load_data(competition)
    split = data.split
    labelled = Labelled(
        X=split.X_train,
        positive=split.y_train.to_numpy() == 1,
        classes=data.train_classes,
        target=split.target,
        positive_name=data.positive_name,
        negative_name=data.negative_name,
    )
    # On sums this small, threads only wait for each other: for seconds, if the machine is busy.
    with threadpool_limits(1):
        exploration = explore(
            labelled,
            {"unlabelled": data.X_unlabelled, "test": split.X_test},
            title=competition.rules.title,
            seed=competition.rules.seed,
            top=top,
            wanted=columns,
        )
    publish(competition.folder / PAGES, explore_pages(exploration))
    return exploration
