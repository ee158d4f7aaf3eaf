"""Report the driver, GPUs, NVRTC, chosen targets and cache, with a remedy for whatever is missing."""

import argparse
import json
from typing import Any

import jitops
from jitops import _native
from jitops._cli import cache


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    report = {"version": jitops.__version__, **_native.report("machine"), "cache": cache.summarise()}
    if options.json:
        print(json.dumps(report, indent=2))
        return 0
    sections = {
        "jitops": [report["version"] + ("" if report["compile"] else ", with compiling off (JITOPS_COMPILE=0)")],
        "driver": _describe_driver(report["driver"]),
        "GPU": _describe_gpus(report["driver"].get("gpus", [])),
        "NVRTC": _describe_nvrtc(report["nvrtc"]),
        "cache": cache.describe(report["cache"]),
    }
    for title, lines in sections.items():
        for number, line in enumerate(lines):
            print(f"{title if number == 0 else '':<8}{line}")
    return 0


def _describe_driver(driver: dict[str, Any]) -> list[str]:
    return [driver.get("problem") or f"CUDA {driver['cuda']}, {driver['path']}"]


def _describe_gpus(gpus: list[dict[str, Any]]) -> list[str]:
    lines = []
    for index, gpu in enumerate(gpus):
        compiler = gpu["compiler"]
        lines.append(f"cuda:{index} {gpu['name']}, {gpu['arch']}, {gpu['multiprocessors']} multiprocessors")
        lines.append("  " + (compiler.get("problem") or f"target {compiler['target']}, with NVRTC {compiler['nvrtc']}"))
    return lines or ["none; operators still run on CPU tensors, and `jitops prebuild --arch` still works"]


def _describe_nvrtc(nvrtc: dict[str, Any]) -> list[str]:
    if "problem" in nvrtc:
        return [nvrtc["problem"]]
    return [
        f"{found['version']}, {found['oldest_target']} to {found['newest_target']}, {found['path']}"
        for found in nvrtc["libraries"]
    ]
