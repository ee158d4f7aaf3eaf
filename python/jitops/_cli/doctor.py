"""Explain why an extension fails, from its file or an error log; or report the driver, GPUs, NVRTC and cache."""

import argparse
import json
import re
import shutil
import sys
import textwrap
from typing import TYPE_CHECKING, Any

import jitops
from jitops import _native
from jitops._cli import cache

if TYPE_CHECKING:
    from jitops._doctor.findings import Finding

_SYMBOLS_SHOWN = 5
_GROUPS_SHOWN = 10


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", metavar="FILE", help="a broken .so or an error log; - for standard input")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    if options.file is None:
        _report_machine(options.json)
    else:
        _report_file(options.file, options.json)
    return 0


def _report_file(name: str, as_json: bool) -> None:
    from jitops._doctor import diagnose  # here, so that other commands do not wait for pyelftools

    if name == "-" and sys.stdin.isatty():
        print("Paste the error, then press Ctrl-D on an empty line.", file=sys.stderr)
    report = diagnose(name)
    if as_json:
        print(json.dumps({"findings": [vars(each) for each in report.findings], "notes": report.notes}, indent=2))
        return
    # One wrong version of torch can cost a library hundreds of symbols, and they share a remedy.
    groups: dict[tuple[str, str, str], list[Finding]] = {}
    for finding in report.findings:
        groups.setdefault((finding.cause, finding.library, finding.remedy), []).append(finding)
    paragraphs = [_describe_findings(group) for group in list(groups.values())[:_GROUPS_SHOWN]]
    if len(groups) > _GROUPS_SHOWN:
        paragraphs.append(["There are more findings, which --json lists."])
    paragraphs += [[note] for note in report.notes]
    print("\n\n".join("\n".join(map(_printable, lines)) for lines in paragraphs))


def _describe_findings(group: "list[Finding]") -> list[str]:
    first, *others = group
    rows = [("problem", first.demangled), ("in", first.library), ("cause", first.cause)]
    lines = [f"{title:<9}{text}" for title, text in rows if text]
    width = min(max(shutil.get_terminal_size().columns, 60), 120)
    for title, text in (("", first.explanation), ("remedy", first.remedy)):
        lines += _wrap(title, text, width)
    names = [finding.demangled for finding in others[:_SYMBOLS_SHOWN]]
    if len(others) > _SYMBOLS_SHOWN:
        names.append(f"and {len(others) - _SYMBOLS_SHOWN} more, which --json lists")
    return lines + [f"{'' if number else 'likewise':<9}{name}" for number, name in enumerate(names)]


def _wrap(title: str, text: str, width: int) -> list[str]:
    """Keeps each `command` on one line, so that it can be copied."""
    glued = re.sub(r"`[^`]*`", lambda code: code[0].replace(" ", "\0"), text)
    lines = textwrap.wrap(glued, width - 9, break_long_words=False, break_on_hyphens=False)
    return [f"{'' if number else title:<9}" + line.replace("\0", " ") for number, line in enumerate(lines)]


def _printable(line: str) -> str:
    """Names come from the input, and must neither steer the terminal nor fail to encode."""
    visible = "".join(letter if letter.isprintable() else "?" for letter in line)
    return visible.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)


def _report_machine(as_json: bool) -> None:
    report = {"version": jitops.__version__, **_native.report("machine"), "cache": cache.summarise()}
    if as_json:
        print(json.dumps(report, indent=2))
        return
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
