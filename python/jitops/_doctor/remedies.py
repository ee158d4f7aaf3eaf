"""Puts a remedy together: first jitops' own command, where one gets the user running, and then the usual cure."""

import shlex
from collections.abc import Iterator
from pathlib import PurePath

from jitops._doctor import offers
from jitops._doctor.findings import Cure, Finding, Verdict
from jitops._doctor.project import Project

# A stand-in supplies only the compiled module, so a package that failed to install needs its Python code first.
_PYTHON_CODE = {"mmcv": "pip install mmcv-lite==2.1.0"}
_MORE_THAN_A_MODULE = ("groundingdino", "mmdet", "torchvision")


def conclude(
    symbol: str,
    verdict: Verdict,
    library: str = "",
    *,
    demangled: str = "",
    context: str = "",
    linking: bool = False,
    project: Project | None = None,
) -> Finding:
    """`context` is any other text that may tell which extension or operator failed."""
    name, path = (demangled or symbol).partition("(")[0], library or context
    remedy = verdict.remedy
    if not (verdict.cure is Cure.NONE or verdict.cause == "import-order" or offers.is_torchs_own(path)):
        # A missing function of torch's says nothing about what the extension computes.
        is_torchs = name.startswith(("at::", "c10::", "torch::"))
        operator = offers.operator_for("" if is_torchs else name, PurePath(path).name)
        if not linking:
            remedy = _with_jitops(verdict, project or Project.of_file(path), f"{path} {name}", operator)
        elif operator:
            remedy += f" Or use jitops' `{operator}`: `find_package(jitops)`, and link `jitops::torch`."
    return Finding(symbol, demangled or symbol, library, verdict.cause, verdict.explanation, remedy)


def _with_jitops(verdict: Verdict, project: Project, names: str, operator: str | None) -> str:
    ways = list(_ways_out(verdict, project, offers.stand_ins_for(f"{names} {project.names}")))
    if project.is_on_windows:
        return f"{verdict.remedy} jitops runs only on Linux. Under WSL, {ways[0]}." if ways else verdict.remedy
    sentences = [f"{'Or ' + way if place else way[0].upper() + way[1:]}." for place, way in enumerate(ways)]
    sentences.append(f"Without jitops: {verdict.remedy}" if ways else verdict.remedy)
    if operator:
        sentences.append(f"New code can call `jitops.ops.{operator}`, and build nothing.")
    elif verdict.cause == "own-code" and not ways and not project.is_building:
        sentences.append("If the kernels are yours, `jitops.load` runs a .cu file with no build.")
    return " ".join(sentences)


def _ways_out(verdict: Verdict, project: Project, stand_ins: list[str]) -> Iterator[str]:
    # Code for the wrong GPU builds and loads well, and a stand-in leaves such code alone unless told otherwise.
    loads_well = verdict.cause == "gpu-arch" and not project.is_building
    can_build = verdict.cure is not Cure.STAND_IN and project.is_buildable
    builds_first = project.is_building and any(name in _MORE_THAN_A_MODULE for name in stand_ins)
    if can_build and (builds_first or not stand_ins):
        yield _build(verdict.cure, project, loads_well)
    if stand_ins:
        commands = [_PYTHON_CODE[name] for name in stand_ins if name in _PYTHON_CODE and project.is_building]
        commands.append(f"jitops compat enable {'--replace ' if loads_well else ''}{' '.join(stand_ins)}")
        yield f"run {_in_turn(commands)}, which puts jitops' operators in the extension's place, with nothing to build"


def _build(cure: Cure, project: Project, loads_well: bool) -> str:
    condition = "if the code is a PyTorch extension, " if cure is Cure.BUILD_IF_EXTENSION else ""
    needs_compiler = cure is Cure.BUILD_WITH_PACKAGED_COMPILER
    first = ["pip install 'jitops[compiler]'", "export CXX=ziglang"] if needs_compiler else []
    gain = "with no CUDA toolkit, and for any torch and GPU"
    if project.is_just_in_time:
        flag = "--replace " if loads_well or cure is Cure.BUILD_WITHOUT_TORCHS_BUILDER else ""
        commands = _in_turn([*first, f"jitops compat enable {flag}cpp_extension"])
        return f"{condition}run {commands}, and start the program again: jitops builds the extension {gain}"
    if source := project.source:
        command = f"jitops install {'-e ' if source.is_editable else ''}{shlex.quote(source.text)}"
        return f"{condition}run {_in_turn([*first, command])}, which builds it {gain}"
    return (
        f"{condition}run {_in_turn([*first, 'jitops install .'])} in the folder of its setup.py, which builds it"
        f" {gain}. Its git URL or its name on PyPI can take the dot's place. If the program builds it on import,"
        f" run `jitops compat enable {'--replace ' if loads_well else ''}cpp_extension` instead"
    )


def _in_turn(commands: list[str]) -> str:
    return ", then ".join(f"`{command}`" for command in commands)
