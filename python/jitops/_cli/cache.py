"""Show, check or clear the cache of compiled kernels and built extensions."""

import argparse
import json
import stat
from typing import Any

from jitops import _native
from jitops._build import store


def configure(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=show_info, json=False)
    actions = parser.add_subparsers(metavar="ACTION")
    for name, action in (("info", show_info), ("list", list_entries), ("verify", verify), ("clear", clear)):
        own = actions.add_parser(name, help=action.__doc__, description=action.__doc__)
        own.set_defaults(run=action)
        if action in (show_info, list_entries):
            own.add_argument("--json", action="store_true", help="print JSON")


def summarise() -> dict[str, Any]:
    report: dict[str, Any] = _native.report("cache")
    for folder in report["folders"]:
        files = folder.pop("files")
        folder["entries"] = sum("kernel" in file for file in files)
        folder["prebuilt"] = sum(file.get("prebuilt", False) for file in files)
        folder["bytes"] = sum(file["bytes"] for file in files)
    built = {path: status.st_size for path, status in store.entries().items() if stat.S_ISREG(status.st_mode)}
    report["extensions"] = {"modules": sum(path.suffix == ".so" for path in built), "bytes": sum(built.values())}
    return report


def describe(summary: dict[str, Any]) -> list[str]:
    lines = []
    for folder in summary["folders"]:
        access = "" if folder["writable"] else ", read-only"
        lines.append(
            f"{folder['path']}: {folder['entries']} kernels ({folder['prebuilt']} prebuilt), "
            f"{_mebibytes(folder['bytes'])}{access}"
        )
        if folder["problem"]:
            lines.append(f"  ignored: {folder['problem']}")
    if size := summary["extensions"]["bytes"]:
        lines.append(f"{store.cache_folder()}: {summary['extensions']['modules']} built modules, {_mebibytes(size)}")
    if not summary["folders"] or not summary["folders"][0]["writable"]:
        lines.append("new kernels cannot be kept; set JITOPS_CACHE_DIR to a folder that can be written")
    return [*lines, f"limit: {_mebibytes(summary['limit'])}"]


def show_info(options: argparse.Namespace) -> int:
    """Show the folders and their sizes."""
    summary = summarise()
    print(json.dumps(summary, indent=2) if options.json else "\n".join(describe(summary)))
    return 0


def list_entries(options: argparse.Namespace) -> int:
    """List the compiled kernels."""
    entries = sorted((file for file in _files() if "kernel" in file), key=lambda file: (file["kernel"], file["target"]))
    if options.json:
        print(json.dumps(entries, indent=2))
        return 0
    for entry in entries:
        origin = "prebuilt" if entry["prebuilt"] else ""
        print(f"{entry['target']:<12}{entry['compiler']:<16}{origin:<10}{entry['kernel']}")
    return 0


def verify(_options: argparse.Namespace) -> int:
    """Check every entry against its checksum."""
    files = _files()
    unusable = [file["path"] for file in files if "kernel" not in file]
    for path in unusable:
        print(f"unusable: {path}")
    remedy = "; those are never loaded, and `jitops cache clear` removes them" if unusable else ""
    print(f"{len(files) - len(unusable)} intact, {len(unusable)} unusable{remedy}")
    return 1 if unusable else 0


def clear(_options: argparse.Namespace) -> int:
    """Remove every entry, prebuilt kernels and built extensions too, from the first cache folder."""
    result = _native.clear_cache()
    for path in store.entries():
        try:
            store.remove(path)
            result["removed"] += 1
        except OSError:
            result["stuck"].append(str(path))
    print(f"Removed {result['removed']} files.")
    if result["stuck"]:
        raise RuntimeError(f"could not remove {len(result['stuck'])} files, such as {result['stuck'][0]}")
    return 0


def _files() -> list[dict[str, Any]]:
    return [file for folder in _native.report("cache")["folders"] for file in folder["files"]]


def _mebibytes(size: int) -> str:
    return f"{size / 2**20:.1f} MiB"
