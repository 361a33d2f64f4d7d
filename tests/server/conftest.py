from contextlib import closing

import pytest
from projects import make_project
from server.hosting import Server

from harness.server.database import Database


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One open competition for all tests that can share it, each with teams of its own."""
    project = make_project(tmp_path_factory.mktemp("live") / "competition", rows=2000, private=True)
    project.add_rules("""
        [live]
        deadline = "2099-03-01 23:59 America/New_York"
        daily_quota = 3
        daily_attempts = 5
        upload_mb = 1
    """)
    with Server(project) as running:
        yield running.start()


@pytest.fixture
def database(project):
    with closing(Database(project.folder)) as opened:
        yield opened
