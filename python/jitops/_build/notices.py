"""What the user must hear of a build that succeeds. pip hides its output, so jitops' commands repeat these."""

import os
import sys
from pathlib import Path

# Names the file in which `jitops install` or `jitops wheel` collects them.
VARIABLE = "_JITOPS_NOTICES"


def tell(text: str) -> None:
    print(f"jitops: {text}", file=sys.stderr)
    if path := os.environ.get(VARIABLE):
        with Path(path).open("a", encoding="utf-8") as file:
            print(f"jitops: {text}", file=file)
