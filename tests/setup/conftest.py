import pytest

from harness.competition.config import read_competition
from harness.competition.loading import load_data
from harness.pipeline.init import init_competition


@pytest.fixture
def init(tmp_path):
    """init without a new process. A frame among the options is saved as OPTION.csv."""

    def made(folder="lab", **options):
        for name, value in options.items():
            if hasattr(value, "to_csv"):
                value.to_csv(tmp_path / f"{name}.csv", index=False)
                options[name] = str(tmp_path / f"{name}.csv")
        overview = init_competition(tmp_path / folder, {"target": "y", **options})
        return overview, load_data(read_competition(overview.folder))

    return made
