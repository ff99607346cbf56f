"""How often the leak tests repeat a call."""

import os


def repeat_count(usual):
    return int(os.environ.get("BOWSTRING_TEST_REPEATS") or usual)
