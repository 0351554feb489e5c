import os
import time
from functools import partial

import pytest

from router_core.isolation.parent import isolated
from router_core.types.files import Refusal, Refused


def run(call, seconds=20):
    return isolated(call, seconds=seconds, megabytes=100)


def test_the_result_comes_back_whatever_the_call_prints():
    assert run(partial(os.write, 1, b"noise")) == 5


def test_an_exception_comes_back():
    with pytest.raises(ValueError, match="ten"):
        run(partial(int, "ten"))
    assert run(partial(Refused, Refusal.EMPTY)).reason is Refusal.EMPTY


def test_the_bots_token_stays_behind(monkeypatch):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", "1:secret")
    assert run(partial(os.getenv, "TELEGRAM_BOT_TOKEN")) is None


@pytest.mark.parametrize(
    ("call", "seconds", "error"),
    [
        (partial(time.sleep, 60), 1, TimeoutError),
        (partial(bytearray, 200 << 20), 20, MemoryError),
        (os.abort, 20, ChildProcessError),
    ],
)
def test_a_call_that_goes_wrong_ends_only_itself(call, seconds, error):
    with pytest.raises(error):
        run(call, seconds)
