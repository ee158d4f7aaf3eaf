"""Builds modules, or finds them in the cache."""

import os
import sys
import sysconfig
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path

from jitops._build import BuildError, LookAlikeError, linking, notices, portable, precompiled, store, zig
from jitops._build.compiling import compile_unit
from jitops._build.recipe import Recipe
from jitops._build.toolchain import Compiler
from jitops._build.units import Unit, units_of

_QUIET_SECONDS = 1.5


class Module:
    def __init__(self, recipe: Recipe) -> None:
        self.name, self._recipe = recipe.name, recipe
        self.units = units_of(recipe)
        self.link_flags = linking.link_flags(recipe)
        # The compiler's version is no part of this, so a cached module loads on a machine that has no compiler.
        libraries = linking.linked_contents(self.link_flags)
        linked = self.link_flags if any(not flag.startswith("-L") for flag in self.link_flags) else []
        self.key = store.key_of([unit.digest for unit in self.units], linked, libraries, os.environ.get("CXX", ""))
        self.is_complete = all(unit.is_complete for unit in self.units)

    @property
    def shim_user(self) -> list[Unit]:
        """The first, if there is one."""
        return [unit for unit in self.units if unit.may_use_shims][:1]

    def cached(self) -> Path | None:
        if not self.is_complete:
            return None
        if not store.find(f"{self.key}.so") and store.find(f"{self._key_for_this_python()}.so"):
            self.use_real_pybind11()
        return store.find(f"{self.key}.so")

    def use_real_pybind11(self) -> None:
        self.key = self._key_for_this_python()
        self.units = units_of(self._recipe, pybind11_tag=self.key)

    def tell_if_tied(self) -> None:
        if self.units[0].has_real_pybind11:
            notices.tell(
                f"{self.name} needs the real pybind11, so it loads only in Python {sysconfig.get_python_version()}"
            )

    def _key_for_this_python(self) -> str:
        return store.key_of(self.key, sysconfig.get_config_var("SOABI"), portable.is_wanted())

    def link(self, compiler: Compiler, compiled: Sequence["Future[Path]"], scratch: Path) -> Path:
        objects = [each.result() for each in compiled]
        key = self.key if self.is_complete else store.key_of(self.key, [path.name for path in objects])
        return store.make(f"{key}.so", scratch, partial(linking.link, compiler, self.units, objects, self.link_flags))


def build(recipes: Sequence[Recipe], verbose: bool = False, purpose: str = "") -> list[Path]:
    """Each module's file in the cache. With `verbose`, progress is shown at once, rather than if the build is slow."""
    modules = [Module(recipe) for recipe in recipes]
    paths = {module: path for module in modules if (path := module.cached())}
    while missing := [module for module in modules if module not in paths]:
        label = f"jitops: building {purpose or ', '.join(module.name for module in missing)}"
        try:
            paths |= _build_together(missing, partial(_wait_for, label=label, verbose=verbose))
        except LookAlikeError as error:
            next(module for module in missing if error.unit in module.units).use_real_pybind11()
        except BuildError as error:
            raise error.with_traceback(None) from None  # the worker threads' frames would bury the message
        except OSError as error:
            raise BuildError(f"cannot build in {store.writable_folder()}: {error}; JITOPS_CACHE_DIR moves it") from None
        store.trim()
    for module in modules:
        module.tell_if_tied()
    return [paths[module] for module in modules]


def _build_together(modules: list[Module], wait_for: Callable[[list["Future[Path]"]], None]) -> dict[Module, Path]:
    compiler = Compiler()
    with store.scratch_folder() as scratch:
        if compiler.is_zig:
            zig.prepare(compiler, scratch)
        pool = ThreadPoolExecutor(_job_count(), "jitops-build")
        try:
            support = {
                module: [pool.submit(precompiled.support_object, unit, compiler, scratch) for unit in module.shim_user]
                for module in modules
            }
            # Long files go first, so that none is left to run alone at the end.
            units = sorted(
                (unit for each in modules for unit in each.units), key=lambda unit: -unit.path.stat().st_size
            )
            objects = {unit: pool.submit(compile_unit, unit, compiler, scratch) for unit in units}
            links = {
                module: pool.submit(
                    module.link, compiler, [objects[unit] for unit in module.units] + support[module], scratch
                )
                for module in modules
            }
            wait_for([*objects.values(), *links.values()])
        finally:
            pool.shutdown(cancel_futures=True)
    return {module: link.result() for module, link in links.items()}


def _wait_for(steps: list["Future[Path]"], label: str, verbose: bool) -> None:
    def count_finished(seconds: float) -> int:
        finished = wait(steps, seconds, FIRST_EXCEPTION).done
        for step in filter(finished.__contains__, steps):
            step.result()
        return len(finished)

    count = count_finished(0 if verbose else _QUIET_SECONDS)
    if count == len(steps):
        return
    from tqdm import tqdm  # slow to import

    # In a log, where a line cannot be redrawn, each update stays.
    interval = 0.2 if sys.stderr and sys.stderr.isatty() else 10
    with tqdm(desc=label, initial=count, total=len(steps), unit="file", disable=sys.stderr is None) as bar:
        while count < len(steps):
            earlier, count = count, count_finished(interval)
            bar.update(count - earlier)


def _job_count() -> int:
    """MAX_JOBS is torch's variable, and torch too ignores a value that is not a number."""
    limit = os.environ.get("MAX_JOBS", "")
    return int(limit) if limit.isdecimal() and int(limit) > 0 else len(os.sched_getaffinity(0))
