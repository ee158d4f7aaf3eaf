"""What the tests of specialisation share with the programs that they start."""

import time

from jitops import _native


def counted(name):
    return _native.report("specialiser")[name]


def settle(launch, times=40):
    """Launches, and after each launch waits for whatever it started in the background."""
    for index in range(times):
        launch(index)
        while counted("jobs") > 0:
            time.sleep(0.002)


def is_specialised(launch):
    before = counted("launches")
    launch()
    return counted("launches") > before
