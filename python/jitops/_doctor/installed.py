"""The torch that this Python would import. It is only read, since importing it may be the very thing that fails."""

import importlib.util
import re
from functools import cache, cached_property
from pathlib import Path

from jitops._doctor import loader
from jitops._doctor.offers import is_torchs_own
from jitops._doctor.symbols import Definitions


class Torch:
    def __init__(self, folder: Path) -> None:
        self.libraries = folder / "lib"
        facts = (folder / "version.py").read_text(errors="replace")
        values = dict(re.findall(r"^(\w+)[^=\n]*= *['\"](.+)['\"]", facts, re.MULTILINE))
        self.version: str = values.get("__version__", "of unknown version")
        self.cuda: str | None = values.get("cuda")

    @staticmethod
    @cache
    def find() -> "Torch | None":
        spec = importlib.util.find_spec("torch")
        folders = map(Path, spec.submodule_search_locations or ()) if spec else ()
        return next((Torch(folder) for folder in folders if (folder / "version.py").is_file()), None)

    def __str__(self) -> str:
        return f"torch {self.version}"

    @cached_property
    def exports(self) -> Definitions:
        paths = [path for path in sorted(self.libraries.glob("*.so")) if is_torchs_own(path.name)]
        libraries = {library.path.name: library for library in map(loader.read_if_library, paths) if library}
        return Definitions(loader.Dependencies(libraries, {}).exports())

    @cached_property
    def uses_new_abi(self) -> bool:
        return any(text.startswith("_ZN3c10") and "__cxx11" in text for text in self.exports.homes)

    @cached_property
    def shared(self) -> loader.Dependencies:
        """What `import torch` loads for every library to see. The rest serves only those that were linked with it."""
        return loader.resolve([loader.read_if_library(self.libraries / "libtorch_global_deps.so")])

    @cached_property
    def loaded(self) -> loader.Dependencies:
        """All that `import torch` loads."""
        binding = loader.read_if_library(self.libraries / "libtorch_python.so")
        return loader.resolve([*self.shared.found.values(), binding], self.shared.found)
