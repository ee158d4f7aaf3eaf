"""Examines a library: what would stop it from loading here, or from running on this machine's GPUs."""

import platform
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from jitops import _native
from jitops._doctor import library_causes, loader, symbol_causes
from jitops._doctor.elf import Library, UnreadableError
from jitops._doctor.findings import Finding, Report, Verdict
from jitops._doctor.installed import Torch
from jitops._doctor.offers import is_torchs_own
from jitops._doctor.remedies import conclude
from jitops._doctor.symbols import Definitions, Symbol

_MACHINE, _PROCESSOR = ("EM_AARCH64", "aarch64") if platform.machine() == "aarch64" else ("EM_X86_64", "x86-64")
_CPU_ONLY_MESSAGE = re.compile(rb"(?i)not compiled with (GPU|CUDA)|implementation for device")
_TEGRAS = {53, 62, 72, 87, 88, 101, 110}
# Beyond this many, the folder is a system's, and its libraries say nothing about this one.
_MOST_NEIGHBOURS = 32


def examine(path: Path, torch: Torch | None) -> Report:
    try:
        library = Library.read(path)
    except UnreadableError as error:
        return Report([conclude(path.name, library_causes.damaged(str(error)), str(path))])
    if library.machine != _MACHINE:
        processor = str(library.machine).removeprefix("EM_")
        verdict = Verdict(
            "system-library", f"It was built for {processor} processors.", f"Install a build for {_PROCESSOR}."
        )
        return Report([conclude(path.name, verdict, str(path))])
    if ".dynsym" not in library.sections:
        raise ValueError(f"{path} has no table of dynamic symbols; pass the .so that fails, or the error's text")

    interpreter = loader.resolve([loader.python()])
    before = interpreter.found | (torch.loaded.found if torch else {})
    dependencies = loader.resolve([library], before)
    outdated = dict(_missing_versions(dependencies, torch))
    unusable = [*dependencies.missing, *outdated.values()]
    symbols = _missing_symbols(library, dependencies, interpreter, torch)
    report = Report([*_missing_libraries(dependencies, torch), *outdated])
    report.findings += [finding for finding in symbols if not _follows_from(finding, unusable)]
    _check_gpus(library, torch, report)
    if not report.findings:
        report.findings += _wrong_python(path) or _needs_torch_first(library, interpreter, torch)
    if not report.findings:
        report.notes.append("Every library and symbol that it needs is here. If it still fails, pass the error's text.")
    return report


def _missing_libraries(dependencies: loader.Dependencies, torch: Torch | None) -> Iterator[Finding]:
    for name, asker in dependencies.missing.items():
        yield conclude(name, library_causes.explain_library(name, str(asker.path), torch), str(asker.path))


def _missing_versions(dependencies: loader.Dependencies, torch: Torch | None) -> Iterator[tuple[Finding, str]]:
    """Each finding comes with the library that is too old."""
    for asker in dependencies.found.values():
        for name, versions in asker.needed_versions.items():
            provider = dependencies.found.get(name)
            if provider is None or not provider.versions:
                continue  # the loader accepts a library with no versions at all
            for version in sorted(set(versions) - set(provider.versions)):
                verdict = library_causes.explain_version(version, str(provider.path), str(asker.path), torch)
                yield conclude(version, verdict, str(asker.path)), name


def _missing_symbols(
    library: Library, dependencies: loader.Dependencies, interpreter: loader.Dependencies, torch: Torch | None
) -> Iterator[Finding]:
    visible = dependencies.found | interpreter.found | (torch.shared.found if torch else {})
    if torch and library.path.parent == torch.libraries:
        visible |= torch.loaded.found  # torch's libraries are loaded together, and see each other
    for asker in dependencies.found.values():
        absent = set(asker.imports).difference(*(each.exports for each in visible.values()))
        if not absent or (asker is not library and dependencies.missing):
            continue
        own = Definitions(dict.fromkeys(asker.definitions(), asker.path.name))
        nearby = Definitions(loader.Dependencies(_neighbours(asker) | dependencies.found, {}).exports())
        for text in sorted(absent):
            missing = symbol_causes.MissingSymbol(Symbol(text), str(asker.path), own=own, nearby=nearby)
            yield symbol_causes.explain(missing, torch)


def _neighbours(library: Library) -> dict[str, Library]:
    paths = sorted(library.path.parent.glob("lib*.so*"))
    if len(paths) > _MOST_NEIGHBOURS:
        return {}
    return {each.path.name: each for each in map(loader.read_if_library, paths) if each}


def _follows_from(finding: Finding, unusable: list[str]) -> bool:
    """Whether a symbol may be missing only because one of these libraries is absent or too old."""
    if finding.cause in ("torch-version", "cxx-abi"):
        return False
    if finding.cause == "own-code":
        return not all(is_torchs_own(name) or library_causes.CUDA_LIBRARY.match(name) for name in unusable)
    return bool(unusable)


def _check_gpus(library: Library, torch: Torch | None, report: Report) -> None:
    path, targets = str(library.path), library.gpu_targets()
    if not targets:
        uses_cuda = any("cuda" in name for name in library.needed)
        if torch and torch.cuda and not uses_cuda and _CPU_ONLY_MESSAGE.search(library.section(".rodata")):
            report.findings.append(conclude(library.path.name, library_causes.EXTENSION_LACKS_CUDA, path))
        return
    held = ", ".join(f"{'compute' if is_ptx else 'sm'}_{number}" for number, is_ptx in sorted(targets))
    gpus = {gpu["arch"]: gpu["name"] for gpu in _native.report("machine")["driver"].get("gpus", [])}
    if not gpus:
        report.notes.append(f"It holds GPU code for {held}. There is no GPU here to compare that with.")
    for architecture, name in gpus.items():
        gpu = int(architecture.removeprefix("sm_"))
        if not any(_runs_on(gpu, *target) for target in targets):
            evidence = f"It holds GPU code for {held}, and none of that runs on {name}."
            report.findings.append(conclude(architecture, library_causes.other_gpu(evidence, f"{gpu / 10}"), path))


def _runs_on(gpu: int, target: int, is_ptx: bool) -> bool:
    """PTX runs on every later GPU. Machine code runs on later ones of its generation, unless either is a Tegra."""
    if is_ptx or target == gpu:
        return target <= gpu
    return target < gpu and target // 10 == gpu // 10 and not {target, gpu} & _TEGRAS


def _wrong_python(path: Path) -> list[Finding]:
    tag = re.search(r"\.(cpython-\d+)", path.name)
    if tag is None or tag[1] == sys.implementation.cache_tag:
        return []
    return [conclude(tag[1], library_causes.other_python("This Python will not import a file so named"), str(path))]


def _needs_torch_first(library: Library, interpreter: loader.Dependencies, torch: Torch | None) -> list[Finding]:
    """For a library that loads after `import torch`: what it lacks without, unless its package sees to that."""
    if torch is None or _package_imports_torch(library.path):
        return []
    alone = loader.resolve([library], interpreter.found)
    visible = alone.found | interpreter.found
    lacking = list(alone.missing) or sorted(set(library.imports).difference(*(x.exports for x in visible.values())))
    return [conclude(name, library_causes.NEEDS_TORCH_FIRST, str(library.path)) for name in lacking]


def _package_imports_torch(path: Path) -> bool:
    for folder in path.parents:
        start = folder / "__init__.py"
        if not start.is_file():
            break
        if re.search(rb"(?m)^(import|from) torch\b", start.read_bytes()):
            return True
    return False
