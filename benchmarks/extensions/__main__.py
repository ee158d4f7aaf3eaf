"""Builds nvcc's peers ahead of the benchmark: `python -m benchmarks.extensions [PACKAGE ...]`."""

import argparse

from benchmarks.extensions import peers
from benchmarks.extensions.workloads import SUBJECTS

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.extensions", description="Keeps nvcc's builds.")
    parser.add_argument("packages", nargs="*", metavar="PACKAGE", help=f"of {', '.join(SUBJECTS)}; default: all")
    packages = parser.parse_args().packages or list(SUBJECTS)
    if unknown := set(packages) - set(SUBJECTS):
        parser.error(f"the benchmark has no package called {unknown.pop()}")
    peers.build_missing(packages)
