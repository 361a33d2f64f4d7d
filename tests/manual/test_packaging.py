"""The package as users install it, away from the checkout."""

import ast
import re
import subprocess
import sys
import tomllib
import venv
import zipfile
from importlib.metadata import packages_distributions

import pytest
from projects import REPOSITORY, Project, model


def test_the_declared_dependencies_are_the_imported_ones():
    def canonical(requirement):
        return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")

    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    declared = set(map(canonical, project["dependencies"] + extras["server"] + extras["dask"]))
    modules = set()
    for path in (REPOSITORY / "harness").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                modules |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module.partition(".")[0])
    providers = packages_distributions()
    outside = modules - {*sys.stdlib_module_names, "harness", "pydantic_core"}
    imported = {canonical(providers[module][0]) for module in outside}
    # Used without an import: a script that is copied, a zone database and a form parser.
    assert declared - imported == {"plotly", "tzdata", "python-multipart"}
    assert imported - declared == set()


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_runs_the_example_and_hides_its_labels(tmp_path, source):
    if source == "git":
        if not (REPOSITORY / ".git").exists():
            pytest.skip("not a git checkout")
        requirement = f"git+{REPOSITORY.as_uri()}"
    else:
        build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, REPOSITORY]
        subprocess.run(build, check=True, capture_output=True)
        (requirement,) = tmp_path.glob("*.whl")
        assert not any("generate" in name for name in zipfile.ZipFile(requirement).namelist())
    venv.create(environment := tmp_path / "environment", with_pip=True)
    pinned = ["--constraint", REPOSITORY / "constraints.txt"]
    install = [environment / "bin/pip", "install", "--quiet", "--no-compile", *pinned, requirement]
    subprocess.run(install, check=True)
    command, demo = environment / "bin/harness", Project(tmp_path / "démo 1")
    subprocess.run([command, "init", demo.folder, "--example"], cwd=tmp_path, check=True)
    (shipped,) = environment.glob("lib/*/site-packages/harness/example/data/test.csv")
    demo.submit("cheat", model(fit=f"open({str(shipped)!r})"))
    subprocess.run([command, "run"], cwd=demo.folder, check=True)
    results = demo.results()
    assert "PermissionError" in results.pop("cheat")["message"]
    assert [result["status"] for result in results.values()] == ["ok"] * 6
    assert (demo.folder / "leaderboard/index.html").exists()
    refused = subprocess.run([command, "serve"], cwd=demo.folder, capture_output=True, text=True)
    assert (refused.returncode, "[server]" in refused.stderr) == (2, True)
