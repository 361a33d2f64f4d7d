import pytest
from hypothesis import given
from hypothesis import strategies as st
from projects import harness

from harness.competition.config import MAX_BYTES, check_rules, read_competition
from harness.competition.rules import Rules
from harness.errors import InputError

DATA = '[data]\ntrain = "t.csv"\ntarget = "y"\n'


def read(folder, content):
    content = content if isinstance(content, bytes) else content.encode()
    (folder / "competition.toml").write_bytes(content)
    return read_competition(folder).rules


def fault(folder, content):
    with pytest.raises(InputError) as caught:
        read(folder, content)
    return str(caught.value)


def test_all_faults_come_in_one_message_and_the_last_leaderboard_stays(project):
    project.add_rules('validaton = "x"\n[scoring]\nrank_by = "logloss"\n[limits]\nseconds = -1')
    last = project.write("leaderboard/leaderboard.md", "yesterday")
    message = project.harness("run", expect=2).stderr
    assert "3 faults" in message
    assert 'Did you mean "validation"?' in message
    assert 'Did you mean "log_loss"?' in message
    assert "[limits] seconds has -1; expected a number above 0" in message
    assert "Traceback" not in message
    assert last.read_text() == "yesterday"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "[data] target is missing"),
        (DATA + r'test = "data\test.csv"', "forward slashes"),
        (DATA + "seed = 3", "belongs at the top"),
        ("cutoff = 0.3\n" + DATA, "belongs under [scoring]"),
        (
            DATA + "[Scoring]\ncutoff = 0.3",
            '[Scoring] is not a known table. Did you mean "scoring"',
        ),
        (DATA + "[scoring]\ncutoff = 20", 'at most 1 or "prevalence"'),
        (DATA + "[scoring]\ncutoff = -0.1", "at least 0"),
        (DATA + "[scoring]\ncutoff = nan", "cutoff has nan"),
        (DATA + "[scoring]\ncutoff = true", "cutoff has true"),
        (DATA + '[scoring]\ncutoff = "prevalance"', 'Did you mean "prevalence"?'),
        (DATA + "[limits]\nseconds = inf", "a finite number"),
        (DATA + '[tuning]\ntrials = "5"', "Leave out the quotes"),
        (DATA + "[tuning]\nfolds = 2.5", "a whole number"),
        (DATA + "[grades]\nalias = true", 'Did you mean "aliases"?'),
        (DATA + "[live]\nuploadmb = 1", 'Did you mean "upload_mb"?'),
        (DATA + 'drop = ["a", 3]', "[data] drop has 3; expected text"),
        (DATA + '[data.file."t.csv"]\nshet = "a"', '[data.file."t.csv"] shet is not a known'),
        ("limits = 3\n" + DATA, "[limits] has 3; expected a table"),
        ("format = 2\nnovelty = 1", "Install a newer harness"),
        ("title = \u201cLab\u201d\n" + DATA, "straight quotes"),
        ('title\u00a0= "Lab"\n' + DATA, "no-break space"),
        (DATA.replace("\n", "\r"), "line endings"),
        (f"```toml\n{DATA}```", "backticks"),
        ('[data]\ntrain = "data\\Train.csv"', "forward slashes"),
        (DATA + DATA, "merge the two"),
        (('title = "Caf\u00e9"\n' + DATA).encode("cp1252"), "line 1, is not UTF-8"),
        pytest.param("a = " + "[" * 5000, "too deeply", id="nested"),
        pytest.param("#" * (MAX_BYTES + 1), "over the limit", id="huge"),
    ],
)
def test_a_fault_is_named_with_its_place_and_its_repair(tmp_path, text, said):
    assert said in fault(tmp_path, text)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    assert read(tmp_path, "\ufeff" + DATA.replace("\n", "\r\n")) == read(tmp_path, DATA)


def test_a_list_of_one_needs_no_brackets(tmp_path):
    assert read(tmp_path, DATA + 'drop = "name"').data.drop == ("name",)


def test_a_missing_file_points_to_the_competition_nearby(project):
    message = harness("run", cwd=project.folder / "submissions", expect=2).stderr
    assert f"There is one in {project.folder}" in message


values = st.recursive(
    st.text(max_size=5) | st.booleans() | st.integers() | st.floats() | st.dates(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=3,
)


@given(st.data())
def test_any_value_in_any_setting_is_accepted_or_explained(data):
    settings = {"data": {"train": "t.csv", "target": "y"}}
    for table in ("data", "scoring", "limits", "tuning", "grades", "live"):
        names = sorted(Rules.model_fields[table].annotation.model_fields)
        settings.setdefault(table, {})[data.draw(st.sampled_from(names))] = data.draw(values)
    try:
        assert isinstance(check_rules(settings, "rules"), Rules)
    except InputError as error:
        assert all(line.startswith("  [") for line in str(error).split("\n")[1:])
