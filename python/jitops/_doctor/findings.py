"""What the doctor concludes."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from jitops._doctor.offers import offer

Cause = Literal[
    "own-code",
    "not-linked",
    "torch-version",
    "cxx-abi",
    "import-order",
    "cuda-runtime",
    "cpu-only-build",
    "gpu-arch",
    "system-library",
    "unknown",
]

# pip would otherwise reuse the wheel that it built before, or build against a temporary torch of its own choosing.
REBUILD = (
    "Install a build that matches the installed torch, or make one: delete the extension's build folder, then run "
    "`pip install --no-build-isolation --no-cache-dir --no-deps --force-reinstall` on its source."
)


class Verdict(NamedTuple):
    cause: Cause
    explanation: str
    remedy: str


@dataclass(frozen=True)
class Finding:
    symbol: str  # what is missing, as the input spells it: a symbol, a library, a version or an error's own words
    demangled: str
    library: str  # the file that needs it, if that is known
    cause: Cause
    explanation: str
    remedy: str


@dataclass
class Report:
    findings: list[Finding]
    notes: list[str] = field(default_factory=list)


def conclude(
    symbol: str, verdict: Verdict, library: str = "", *, demangled: str = "", context: str = "", linking: bool = False
) -> Finding:
    """`context` is any other text that may tell which extension or operator failed."""
    name = (demangled or symbol).partition("(")[0]
    remedy = f"{verdict.remedy} {offer(verdict.cause, name, library or context, linking=linking)}".strip()
    return Finding(symbol, demangled or symbol, library, verdict.cause, verdict.explanation, remedy)
