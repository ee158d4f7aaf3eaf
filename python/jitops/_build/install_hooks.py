"""What `jitops install` and `jitops wheel` change in the processes that build a package."""

import sys
from types import ModuleType
from typing import Any

from jitops import compat
from jitops._imports import Plan, follow


def install() -> None:
    compat.install("cpp_extension", replace=True)
    follow({"torch": Plan(_show_gpu), "setuptools": Plan(_amend_setuptools)})


def _show_gpu(torch: ModuleType) -> None:
    from jitops._build import posing

    posing.show_gpu(torch)


def _amend_setuptools(setuptools: ModuleType) -> None:
    distribution_type = setuptools.Distribution
    find_command, run_command = distribution_type.get_command_class, distribution_type.run_command

    def get_command_class(distribution: Any, name: str) -> Any:
        command = find_command(distribution, name)
        return _with_our_builder(command, distribution) if name == "build_ext" else command

    def run(distribution: Any, name: str) -> None:
        # By now pyproject.toml has been read, which would overwrite an earlier change.
        _require_jitops(distribution)
        run_command(distribution, name)

    distribution_type.get_command_class, distribution_type.run_command = get_command_class, run
    sys.addaudithook(_refuse_prebuilt_wheels)


def _with_our_builder(command: type, distribution: Any) -> type:
    """For a `setup.py` that leaves torch's extensions to a `build_ext` other than torch's."""
    from jitops._build.command import BuildExtension
    from jitops._build.extensions import uses_torch

    if issubclass(command, BuildExtension) or not any(map(uses_torch, distribution.ext_modules or ())):
        return command
    bases = (BuildExtension,) if issubclass(BuildExtension, command) else (command, BuildExtension)
    return type("build_ext", bases, {})


def _require_jitops(distribution: Any) -> None:
    requirements = list(distribution.install_requires or ())
    if distribution.ext_modules and "jitops" not in requirements:
        distribution.install_requires = distribution.metadata.install_requires = [*requirements, "jitops"]


def _refuse_prebuilt_wheels(event: str, arguments: tuple[Any, ...]) -> None:
    """Some packages try to download a wheel that nvcc built, and build their sources only if there is none."""
    if event == "urllib.Request" and arguments[0].partition("?")[0].endswith(".whl"):
        from email.message import Message
        from urllib.error import HTTPError

        raise HTTPError(arguments[0], 404, "jitops install builds from source, and takes no wheel", Message(), None)
