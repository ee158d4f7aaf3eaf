"""jitops' public interface, as one line for each thing that later releases must keep. Running this prints them."""

import argparse
import importlib
import inspect
import pkgutil
import re
import typing
from pathlib import Path

import torch
from elftools.elf.elffile import ELFFile

import jitops
from jitops import _cli, ops
from jitops._doctor.findings import Cause
from jitops.compat._extensions import functions_of
from jitops.compat._table import STAND_INS
from jitops.compat._torchvision.kernels import KERNELS
from support.machine import ROOT

PACKAGE = Path(jitops.__file__).parent
CALL = re.compile(r"(?P<head>[^(]+)\((?P<parameters>.*?)\)(?P<result>(?: -> .*)?)")


def scale():
    """A user's operator. Exported programs and records hold its name's hash, and its derived backward pass."""
    return jitops.op(
        "scale(x: T[N, C], w: T[C], bias: float = 0) -> (y: T[N, C])",
        "y(n, c) = x(n, c) * w(c) + bias;",
        over="n, c",
        backward="grad_x(n, c) = grad_y(n, c) * w(c); grad_w.add(c, grad_y(n, c) * x(n, c));",
    )


def keeps(present, promised):
    """Whether the lines are equal, or the present one only adds parameters that no old call notices."""
    new, old = CALL.fullmatch(present), CALL.fullmatch(promised)
    if not (new and old and (new["head"], new["result"]) == (old["head"], old["result"])):
        return present == promised
    (new_placed, new_named), (old_placed, old_named) = _parameters(new), _parameters(old)
    added = {*new_placed[len(old_placed) :], *new_named - old_named}
    is_kept = new_placed[: len(old_placed)] == old_placed and old_named <= new_named
    return is_kept and all("=" in each or each.endswith("?") for each in added)


def _parameters(call):
    """Those that have a place, and those that have only a name."""
    items = re.findall(r"(?:\[[^]]*\]|\([^)]*\)|[^,])+", call["parameters"])
    items = [item.strip() for item in items]
    star = next((at for at, item in enumerate(items) if item.startswith("*")), len(items))
    return items[:star], set(items[star:]) - {"*"}


def present():
    areas = {"python": _python(), "command": _commands(_cli.make_parser()), "name": _names(), "c": _c()}
    areas |= {"torch": _schemas(), "libtorch": _adapter(), "cmake": _cmake(), "stand-in": _stand_ins()}
    return [f"{area} {line}" for area, lines in areas.items() for line in lines]


def _public_modules(module):
    yield module
    for found in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if not found.name.startswith("_"):
            yield from _public_modules(importlib.import_module(f"{module.__name__}.{found.name}"))


def _is_ours(value):
    return str(getattr(value, "__module__", "")).partition(".")[0] == "jitops"


def _described(path, value):
    # What a class inherits from another package is that package's to promise.
    if not callable(value) or (inspect.isclass(value) and not _is_ours(value.__init__)):
        return path
    parameters = [each.replace(annotation=each.empty) for each in inspect.signature(value).parameters.values()]
    return f"{path}{inspect.Signature(parameters)}"


def _python():
    yield "jitops.__version__"
    for module in list(_public_modules(jitops)):  # importing a module adds a name to its package
        lazy = ops._MODULES if module is ops else ()
        for name in [name for name in (*dir(module), *lazy) if not name.startswith("_")]:
            value = getattr(module, name)
            yield _described(f"{module.__name__}.{name}", value)
            if name in lazy:
                yield _described(f"{module.__name__}.{name}.forward", value.forward)
            elif inspect.isclass(value):
                for member, method in inspect.getmembers(value, inspect.ismethod):
                    if _is_ours(method) and not member.startswith("_"):
                        yield _described(f"{module.__name__}.{name}.{member}", method)

    kernels = jitops.load(ROOT / "examples/old_extension/gather_cuda.cu")
    made = {"operator": scale(), "kernels": kernels, "kernel": kernels["gather_forward_kernel"]}
    for label, value in made.items():
        for name in sorted({*vars(value), *dir(type(value))}):
            if not name.startswith("_") or name in ("__call__", "__getitem__", "__iter__"):
                yield _described(f"{label}.{name}", getattr(type(value), name, None))


def _commands(parser):
    yield parser.prog
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from _commands(command)
        elif action.help != argparse.SUPPRESS and action.dest != "help":
            for flag in action.option_strings or [""]:
                required = "required" if flag and action.required else ""
                yield " ".join(filter(None, [parser.prog, flag, _values_of(action), required]))


def _values_of(action):
    forms = {None: "{}", "?": "[{}]", "*": "[{} ...]", "+": "{} ...", argparse.REMAINDER: "[{} ...] to the end"}
    form = " ".join(["{0}"] * action.nargs) if isinstance(action.nargs, int) else forms[action.nargs]
    return form.format(action.metavar or action.dest.upper())


def _names():
    variables = re.findall(r'"(JITOPS_[A-Z_]+)"', (ROOT / "runtime/core/settings.cpp").read_text())
    yield from (f"variable {name}" for name in sorted(set(variables)))
    yield from (f"stand-in {name}" for name in STAND_INS)
    yield from (f"cause {name}" for name in typing.get_args(Cause))


def _c():
    with (PACKAGE / "lib/libjitops.so").open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".dynsym").iter_symbols()
        exported = sorted(each.name for each in symbols if each.name and each["st_shndx"] != "SHN_UNDEF")
    header = re.sub(
        r"(?s)/\*.*?\*/", "", "".join(each.read_text() for each in sorted(PACKAGE.glob("include/jitops/*.h")))
    )
    header = " ".join(header.split())
    for name in exported:
        if not name.startswith("jitops_private_"):
            yield re.search(rf"JITOPS_API ([\w* ]+ {name}\(.*?\));", header)[1]
    yield from re.findall(r"JITOPS_\w+ = \d+", header)
    for name, body in re.findall(r"typedef struct (\w+) \{ (.*?); \} \1;", header):
        # Only a struct that starts with its size may grow.
        if body.startswith("size_t size;"):
            yield from (f"{name}, field {place}: {field}" for place, field in enumerate(body.split("; ")))
        else:
            yield f"{name} {{ {body}; }}"


def _schemas():
    scale()
    for name in sorted(torch._C._dispatch_get_all_op_names()):
        if name.startswith("jitops::"):
            yield str(getattr(torch.ops.jitops, name.removeprefix("jitops::")).default._schema)


def _adapter():
    """Its declarations, as text. tests/cpp compiles and runs them."""
    for header in sorted((PACKAGE / "include/jitops").rglob("*.hpp")):
        text = re.sub(
            r"(?ms)^namespace (?:jitops::)?detail \{.*?^\}  // namespace (?:jitops::)?detail$", "", header.read_text()
        )
        for declaration in re.findall(r"(?m)^inline ([^{;]+\)) \{", text):
            yield " ".join(declaration.split())
        for name, body in re.findall(r"(?ms)^(?:struct|class) (\w+) \{(.*?)^(?: private:|\};)", text):
            yield from re.findall(rf"(?m)^  ((?:explicit )?{name}\(.*?\)) :", body)
            yield from (f"{name} {{ {field} }}" for field in re.findall(r"(?m)^  (\w+ \w+;)", body))
    yield from (f"#include <jitops/{path.name}>" for path in sorted((PACKAGE / "include/jitops").glob("*.h*")))


def _cmake():
    targets = (PACKAGE / "lib/cmake/jitops/jitopsTargets.cmake").read_text()
    yield from (f"target {name}" for name in re.findall(r"(?m)^add_library\((\S+) ", targets))
    for name, libraries in re.findall(r'set_target_properties\((\S+) [^)]*INTERFACE_LINK_LIBRARIES "(.*)"', targets):
        yield from (f"{name} links {each}" for each in re.findall(r"jitops::\w+|(?<=EXISTS:)\w+", libraries))
    yield from (f"{name} needs {each}" for name, each in re.findall(r'\((\S+) [^()]*FEATURES "(\w+)"', targets))


def _stand_ins():
    for modules in STAND_INS.values():
        for module, file in modules.items():
            yield f"module {module}"
            yield from (_described(f"{module}.{name}", function) for name, function in functions_of(file).items())
    yield from (f"torchvision::{name}{kernel.schema}" for name, kernel in KERNELS.items())


if __name__ == "__main__":
    print(*present(), sep="\n")
