"""Puts jitops' builder behind `torch.utils.cpp_extension`. torch's own goes first, if it can work."""

import functools
import inspect
import os
import sys
import sysconfig
from pathlib import Path
from types import ModuleType
from typing import Any

from jitops._build import loading, posing, store
from jitops._build.builder import Module, build
from jitops._build.extensions import uses_torch
from jitops.compat._notice import tell


def amend(replace: bool, module: ModuleType) -> None:
    if "_jitops" not in vars(module):
        vars(module)["_jitops"] = StandIn(module)
    stand_in: StandIn = module._jitops
    stand_in.replace |= replace
    stand_in.show_toolkit()
    if "develop" in sys.argv and _is_in_setup_script():
        # Since setuptools 80 this command runs pip, whose isolated build would have neither torch nor jitops.
        os.environ.setdefault("PIP_NO_BUILD_ISOLATION", "0")  # pip reads 0 as "do not isolate"


class StandIn:
    def __init__(self, module: Any) -> None:
        self.replace = False
        self._module = module
        self._toolkit: str | None = module.CUDA_HOME
        self._has_ninja = functools.cache(module.is_ninja_available)
        self._torch_compile = module._jit_compile
        self._torch_precompile = module._check_and_build_extension_h_precompiler_headers

        # `load` and `load_inline` both end here, even where they were imported by name before now.
        module._jit_compile = functools.wraps(module._jit_compile)(lambda *args, **kwargs: self._load(args, kwargs))
        module._check_and_build_extension_h_precompiler_headers = self._precompile
        module.BuildExtension = self._command(module.BuildExtension)
        module.is_ninja_available = lambda: True
        module.verify_ninja_availability = lambda: None

    def show_toolkit(self) -> None:
        """Packages ask for one before they ask for a build."""
        if not self.replace and self._has_toolkit():
            return
        is_setup = _is_in_setup_script()
        # Other libraries of a running program, such as Triton, need the real toolkit, and the truth about it.
        if is_setup or not self._has_toolkit():
            home = str(posing.toolkit())
            self._module.CUDA_HOME, self._module._find_cuda_home = home, lambda: home
        if is_setup:
            os.environ.update(posing.toolkit_variables())
            posing.show_gpu(sys.modules["torch"])

    def _has_toolkit(self) -> bool:
        return bool(self._module.ROCM_HOME) or posing.is_real_toolkit(self._toolkit)

    def _obstacle(self, with_cuda: bool) -> str | None:
        """Why torch's builder is not to be tried."""
        if self.replace:
            return "replacing torch's builder of extensions"
        if with_cuda and not self._has_toolkit():
            return _standing_in("finds no CUDA toolkit")
        if not Path(sysconfig.get_path("include"), "Python.h").exists():
            return _standing_in("finds no Python.h")
        return None if self._has_ninja() else _standing_in("finds no ninja")

    def _precompile(self, *args: Any, **kwargs: Any) -> None:
        if self._obstacle(with_cuda=False) is None:
            self._torch_precompile(*args, **kwargs)

    def _load(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        # Its parameters differ among torch's versions, which some callers tell apart by the words of its TypeError.
        try:
            given = inspect.signature(self._torch_compile).bind(*args, **kwargs).arguments
        except TypeError:
            given = None
        if given is None or given["is_standalone"] or given.get("with_sycl"):
            return self._torch_compile(*args, **kwargs)
        names = ("name", "sources", "extra_cflags", "extra_cuda_cflags", "extra_ldflags", "extra_include_paths")
        recipe = functools.partial(loading.recipe_for, *(given[name] for name in names))

        with_cuda = given["with_cuda"] or any(str(source).endswith((".cu", ".cuh")) for source in given["sources"])
        obstacle, failure = self._obstacle(with_cuda), None
        if obstacle is None and self._has_failed_before(given["name"], recipe):
            obstacle = _standing_in(f"failed to build {given['name']} before")
        if obstacle is None:
            try:
                return self._torch_compile(*args, **kwargs)
            except Exception as error:  # it fails in many ways
                obstacle, failure = _standing_in(f"failed to build {given['name']} ({_gist(error)})"), error

        tell("cpp_extension", obstacle)
        (path,) = build([recipe()], given["verbose"])
        if failure:
            (store.writable_folder() / self._failure_note(given["name"])).write_text(Module(recipe()).key, "ascii")
        return loading.open_module(given["name"], path, given["is_python_module"])

    def _has_failed_before(self, name: str, recipe: "functools.partial[Any]") -> bool:
        """nvcc can take a minute to fail, which no later process should repeat on the same sources."""
        note = store.find(self._failure_note(name))
        return note is not None and note.read_text("ascii") == Module(recipe()).key

    def _failure_note(self, name: str) -> str:
        return f"{store.key_of(name, self._toolkit, sys.modules['torch'].__version__, sys.prefix)}.failed"

    def _command(self, torch_command: Any) -> type:
        from jitops._build import command

        obstacle_for = self._obstacle

        class BuildExtension(command.BuildExtension, torch_command):  # type: ignore[misc]
            _has_torch_failed = False

            def _obstacle(self) -> str | None:
                return obstacle_for(any(str(name).endswith(".cu") for each in self.extensions for name in each.sources))

            def _is_ours(self, extension: Any) -> bool:
                return uses_torch(extension) and (self._has_torch_failed or self._obstacle() is not None)

            def build_extensions(self) -> None:
                obstacle = self._obstacle()
                if obstacle is None:
                    try:
                        torch_command.build_extensions(self)
                        return
                    except Exception as error:
                        self._has_torch_failed = True
                        obstacle = _standing_in(f"failed ({_gist(error)})")
                tell("cpp_extension", obstacle)
                super().build_extensions()

        return BuildExtension


def _standing_in(reason: str) -> str:
    return f"standing in for torch's builder of extensions, which {reason}"


def _gist(error: Exception) -> str:
    lines = str(error).splitlines() or [type(error).__name__]
    return next((line[line.index("error: ") :] for line in lines if "error: " in line), lines[0])[:160]


def _is_in_setup_script() -> bool:
    """pip and uv run it through `exec`, so `sys.argv` does not tell."""
    frame = inspect.currentframe()
    while frame is not None:
        if (
            frame.f_globals.get("__name__") == "__main__"
            and Path(frame.f_globals.get("__file__", "")).name == "setup.py"
        ):
            return True
        frame = frame.f_back
    return False
