import pytest
from sklearn.utils.estimator_checks import check_estimator

from harness.models import DateFeatures, DropCollinear, ForwardSelect, Logit, Preprocessor


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [Preprocessor, DateFeatures, Logit, DropCollinear, ForwardSelect])
def test_each_estimator_passes_the_checks_of_scikit_learn(kind):
    results = check_estimator(kind(), on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert len(results) > 30
    assert not failed
