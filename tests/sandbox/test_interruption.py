import threading

import psutil
import pytest

from harness.errors import MachineError
from harness.sandbox.forked import ForkLauncher
from harness.sandbox.local import LocalSandbox
from harness.sandbox.runner import in_parallel
from harness.sandbox.warden import Allowance


def test_a_job_that_comes_after_the_close_starts_no_process():
    before = set(psutil.Process().children())
    launcher = ForkLauncher(1, False, [], [])
    launcher.close()
    with pytest.raises(MachineError), launcher.launch(Allowance(1, 100, 1)):
        pass
    assert set(psutil.Process().children()) <= before


def test_ctrl_c_in_the_work_done_meanwhile_reaches_the_jobs(recwarn):
    def interrupted():
        raise KeyboardInterrupt

    never = threading.Event()
    with LocalSandbox(slots=2, confine=False) as runner, pytest.raises(KeyboardInterrupt):
        list(in_parallel(runner, never.wait, [0.05] * 50, interrupted))
    # joblib warns of jobs that were left to the garbage collector.
    assert not recwarn.list
