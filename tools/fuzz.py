"""Fuzzes the preprocessor and the splitter under the sanitizers: `make fuzz`. It needs clang 16+ with libFuzzer.

Each corpus is kept in build/fuzz, so a run goes on from the last. A finding is saved there too, and is replayed with
`build/fuzz/TARGET FILE`.
"""

import argparse
import resource
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build" / "fuzz"
HARNESSES = ROOT / "tests" / "fuzz"
TARGETS = ("preprocessor", "splitter")
LONGEST_INPUT = 1024


def build(compiler: str) -> None:
    configure = ["cmake", "-S", str(HARNESSES), "-B", str(BUILD), f"-DCMAKE_CXX_COMPILER={compiler}"]
    subprocess.run(configure, check=True)
    subprocess.run(["cmake", "--build", str(BUILD)], check=True)


def seeds() -> Iterator[bytes]:
    """Our own CUDA, by paragraphs: short inputs run faster, and a file that is cut off is refused at once."""
    paths = [path for folder in ("tests", "examples") for path in (ROOT / folder).rglob("*.cu")]
    paths += [path for folder in ("common", "nms", "shims") for path in (ROOT / "kernels_src" / folder).glob("*.*")]
    for path in sorted(paths):
        text = path.read_bytes()
        yield from (piece for piece in (text, *text.split(b"\n\n")) if len(piece) <= LONGEST_INPUT)


def passes(target: str, minutes: float) -> bool:
    corpus = BUILD / f"{target}-corpus"
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    options = {
        "dict": HARNESSES / f"{target}.dict",
        "max_len": LONGEST_INPUT,
        "max_total_time": max(1, round(minutes * 60)),
        "reload": 0,  # no other process adds to the corpus
        "timeout": 10,
        "rss_limit_mb": 2048,
        "artifact_prefix": BUILD / f"{target}-",
        "print_final_stats": 1,
    }
    before = processor_seconds()
    command = [str(BUILD / target), *(f"-{name}={value}" for name, value in options.items()), str(corpus)]
    status = subprocess.run(command, check=False).returncode
    print(f"{target}: {'FAILED' if status else 'clean'} after {processor_seconds() - before:.0f} s of CPU time")
    return status == 0


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TARGETS)
    parser.add_argument("--minutes", type=float, default=20, help="for each target")
    parser.add_argument("--compiler", default="clang++")
    arguments = parser.parse_args()
    compiler = shutil.which(arguments.compiler)
    if compiler is None:
        parser.error(f"there is no {arguments.compiler}; install clang and its runtime, or name it with --compiler")
    build(compiler)
    results = [passes(target, arguments.minutes) for target in TARGETS if arguments.only in (None, target)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
