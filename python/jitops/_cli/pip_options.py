"""Divides the words of `jitops install` and `jitops wheel` among the runs of pip that they take."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

_LONG_NAMES = {
    "-e": "--editable",
    "-r": "--requirement",
    "-c": "--constraint",
    "-t": "--target",
    "-i": "--index-url",
    "-f": "--find-links",
    "-w": "--wheel-dir",
    "-C": "--config-settings",
    "-U": "--upgrade",
    "-I": "--ignore-installed",
}


def _options(names: str) -> set[str]:
    return {f"--{name}" for name in names.split()}


_WITH_VALUE = _options("""
    abi all-releases build-constraint build-option cache-dir cert client-cert config-settings constraint editable
    exists-action extra-index-url find-links global-option group implementation index-url keyring-provider log no-binary
    only-binary only-final platform prefix progress-bar proxy python-version report requirement requirements-from-script
    resume-retries retries root root-user-action src target timeout trusted-host upgrade-strategy uploaded-prior-to
    use-deprecated use-feature wheel-dir""")
# Where and how files are put. `pip wheel` does not know these.
_PLACING = _options("""
    break-system-packages compile dry-run no-compile no-user no-warn-conflicts no-warn-script-location prefix root
    root-user-action target user""")
_FOR_DEPENDENCIES = _options("""
    abi group ignore-installed implementation no-binary only-binary platform prefer-binary python-version report
    requirement requirements-from-script upgrade upgrade-strategy""")
_FOR_SOURCES = _options("build-option config-settings global-option")
_FOR_ALL = _options("disable-pip-version-check ignore-requires-python isolated log no-color quiet verbose")


class Source(NamedTuple):
    text: str
    is_editable: bool

    def extras(self) -> str:
        found = re.search(r"^[\w.-]+\s*(\[[\w\s,.-]+\])|(\[[\w\s,.-]+\])$", self.text)
        return found[1] or found[2] if found else ""


class Request:
    _command = "install"

    def __init__(self, words: Sequence[str]) -> None:
        self.sources: list[Source] = []
        self.for_building: list[str] = []
        self.for_dependencies: list[str] = []
        self.for_installing: list[str] = []
        self.wants_dependencies = True

        rest = iter(words)
        for word in rest:
            if not word.startswith("-"):
                self.sources.append(Source(word, is_editable=False))
                continue
            if word[:2] in _LONG_NAMES and (len(word) == 2 or _LONG_NAMES[word[:2]] in _WITH_VALUE):
                word = f"{_LONG_NAMES[word[:2]]}={word[2:]}".removesuffix("=")
            if word in _WITH_VALUE:
                value = next(rest, None)
                if value is None:
                    raise ValueError(f"{self._command}: {word} needs a value")
                word = f"{word}={value}"
            self._add_option(word)

        if not self.sources:
            raise ValueError(f"{self._command}: name a folder, an sdist, a git URL or a package on PyPI")
        for source in self.sources:
            if source.text.endswith(".whl"):
                raise ValueError(
                    f"{self._command}: {source.text} is already built; name the package's sources, or use pip"
                )

    def _add_option(self, word: str) -> None:
        name, _, value = word.partition("=")
        if name == "--editable":
            self.sources.append(Source(value, is_editable=True))
        elif name in ("--no-deps", "--no-dependencies"):
            self.wants_dependencies = False
        elif name == "--python":
            raise ValueError(f"{self._command}: --python is not supported; run that environment's own jitops")
        elif name != "--force-reinstall":  # The sources always are, and torch never is.
            if name not in _PLACING | _FOR_DEPENDENCIES:
                self.for_building.append(word)
            if name not in _FOR_SOURCES:
                self.for_dependencies.append(word)
            if name in _PLACING | _FOR_ALL or re.fullmatch("-[qv]+", name):
                self.for_installing.append(word)


class WheelRequest(Request):
    _command = "wheel"
    folder = Path()

    def _add_option(self, word: str) -> None:
        name, _, value = word.partition("=")
        if name == "--wheel-dir":
            self.folder = Path(value)
        elif name in {"--editable", *_PLACING, *_FOR_DEPENDENCIES}:
            raise ValueError(f"wheel: {name} is an option for installing, and this installs nothing")
        else:
            super()._add_option(word)
