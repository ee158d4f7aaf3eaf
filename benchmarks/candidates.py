"""Makes the runtime use each of its candidates in turn. runtime/dispatch/candidates.hpp has the other side."""

from collections.abc import Callable, Iterator

from jitops import _native


def each_candidate(work: Callable[[], object]) -> Iterator[tuple[str, bool]]:
    """For each candidate that can serve a call in `work`: "TOPIC: NAME", and whether jitops would choose it.

    While the loop's body runs, that candidate is used wherever it serves. The body must run the same work.
    """
    try:
        _native.watch_choices("")
        work()
        for choice in _native.watch_choices(""):
            for name in choice["serving"]:
                candidate = f"{choice['topic']}: {name}"
                _native.watch_choices(candidate)
                yield candidate, name == choice["chosen"]
                used = {each["topic"]: each["chosen"] for each in _native.watch_choices("")}
                if used.get(choice["topic"]) != name:
                    raise AssertionError(f"{candidate} did not run")
    finally:
        _native.watch_choices(None)
