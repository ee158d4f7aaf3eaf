"""What the doctor concludes."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal, NamedTuple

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
    "no-toolkit",
    "compiler",
    "build-tool",
    "build-isolation",
    "out-of-resources",
    "stale-lock",
    "not-built",
    "package-version",
    "unknown",
]

# pip would otherwise reuse the wheel that it built before, or build against a temporary torch of its own choosing.
REBUILD = (
    "Install a build that matches the installed torch, or make one: delete the extension's build folder, then run "
    "`pip install --no-build-isolation --no-cache-dir --no-deps --force-reinstall` on its source."
)


class Cure(Enum):
    """What jitops can do about a cause. Each from `STAND_IN` on allows a stand-in too, where there is one."""

    NONE = auto()
    STAND_IN = auto()  # jitops' build would fail as well
    BUILD = auto()
    BUILD_IF_EXTENSION = auto()  # the code at fault may be torch's, or have nothing to do with torch
    BUILD_WITH_PACKAGED_COMPILER = auto()
    BUILD_WITHOUT_TORCHS_BUILDER = auto()  # which would hang, so it must not go first


class Verdict(NamedTuple):
    cause: Cause
    explanation: str
    remedy: str  # the one that does not involve jitops
    cure: Cure = Cure.STAND_IN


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
