import time
from datetime import datetime

import pytest

from loopboard.core.agents.resets import reset_time


def at(text):
    return datetime.fromisoformat(text).timestamp()


STARTED, SAID = at("2026-12-25T10:10Z"), at("2026-12-25T10:30Z")  # a Friday evening in Seoul


@pytest.fixture(autouse=True)
def in_seoul(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "KST-9")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("words", "reset"),
    [
        ("try again at 9:00 PM.", "2026-12-25T21:00+09:00"),
        ("try again at 12:30 AM.", "2026-12-26T00:30+09:00"),
        ("try again at 7:10 PM.", "2026-12-25T19:10+09:00"),
        ("try again at 7:05 PM.", "2026-12-25T19:05+09:00"),  # just past, and not a day away
        ("try again at Dec 28th, 2026 1:00 PM.", "2026-12-28T13:00+09:00"),
        ("resets 1pm (UTC)", "2026-12-25T13:00Z"),
        ("resets at 14:30 UTC", "2026-12-25T14:30Z"),
        ("resets 7am (America/New_York)", "2026-12-25T12:00Z"),
        ("resets Jan 1, 1pm (UTC)", "2027-01-01T13:00Z"),
        ("resets Mon 12:00am", "2026-12-28T00:00+09:00"),
        ("resets tomorrow at 9pm", "2026-12-26T21:00+09:00"),
        ("until 2026-12-26T01:02:03Z", "2026-12-26T01:02:03Z"),
        ("usage limit reached|1798203600", "2026-12-25T13:00Z"),
        ('{"resets_at": 1798203600}', "2026-12-25T13:00Z"),
        ("retry after 30 seconds", "2026-12-25T10:30:30Z"),
        ("Retry-After: 120", "2026-12-25T10:32Z"),
        ("Your quota will reset after 2h3m4s.", "2026-12-25T12:33:04Z"),
        ("try again in 1 day, 2 hours and 5 minutes", "2026-12-26T12:35Z"),
        ("try again in 500ms", "2026-12-25T10:30:00.5Z"),
        ("try again later", None),
        ("retry 3 of 5", None),
        ("resets Feb 30, 1pm", None),
        ("resets 1pm (Nowhere/Town)", None),
        ("try again in 900 days", None),
    ],
)
def test_a_reset_is_read_from_words(words, reset):
    assert reset_time(words, STARTED, SAID) == (reset and at(reset))
