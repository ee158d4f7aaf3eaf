"""Which extension failed and how it gets built, as far as a log or a path tells. A remedy's command needs both."""

import importlib.metadata
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from jitops._doctor.offers import ON_PYPI
from jitops._doctor.phrases import Log

_TAIL = 2 << 20  # letters; pip names the package that failed at the end
_PATH = r"[\w.+~@%/-]"
_ORIGIN = re.compile(
    r"(?P<verb>Collecting|Processing|Obtaining) +"
    r"(?:(?P<name>[A-Za-z0-9][\w.-]*)(?:\[[\w,-]*\])?(?P<version>==[\w.]+)?(?: ?@ ?| from |(?= *$| \(|[<>!~;]|==)))?"
    r"(?P<place>(?:\w+\+\w+://|https?://|file://|[./])\S*)?",
    re.MULTILINE,
)
_FAILED_NAME = re.compile(
    r"(?:Failed building (?:wheel|editable) for|Building (?:wheel|editable) for(?= \S+ \(.{1,20}\).{1,40}error)"
    r"|Running setup\.py \w+ for(?= \S+ \.\.\. error)|Failed to (?:download and )?build(?= ')"
    r"|Cannot install(?= \S+\.$))"
    r" '?(?P<name>[A-Za-z0-9][\w.-]*\w)(?P<version>==[\w.]+)?(?:\s+@\s+(?P<place>[^\s']+))?",
    re.MULTILINE,
)
_UNPACKED_BY_PIP = re.compile(r"/pip-install-\w+/(?P<name>[A-Za-z0-9][\w.-]*?)(?:_[\da-f]{32})?/")
_TYPED = re.compile(rf"pip3? install (?:--?[a-z-]+ )*?(?P<editable>-e |--editable )?(?P<place>[./]{_PATH}*)(?=[\s']|$)")
_SETUP_FOLDER = re.compile(rf"(?<!{_PATH})(/{_PATH}{{1,300}}?)/(?:setup\.py|build/temp\.linux)")
_TEMPORARY = re.compile(r"/pip-(install|req-build|build|wheel)-|-packages/|/uv/")

_JUST_IN_TIME = (
    "_jit_compile",
    "/torch_extensions/",
    "\\torch_extensions",
    "Error building extension '",
    "is required to load C++ extensions",
    "file_baton.py",
    "Setting up PyTorch plugin",
)
_WINDOWS = (
    "DLL load failed",
    "[WinError",
    "cl.exe",
    "nvcc.exe",
    "link.exe",
    "Microsoft Visual",
    "\\site-packages\\",
    "temp.win-amd64",
    ": error LNK",
    ": fatal error LNK",
    "): error C2",
    "): error C3",
    "fatal error C1",
)
# jitops builds neither these packages, which need CUTLASS, CMake or libtorch itself, nor builds that show such signs.
_OUT_OF_REACH = re.compile(
    r"\b(flash[-_]?att(n|ention)|xformers|tiny-?cuda-?nn|spconv|cumm|vllm|transformer[-_]engine|bitsandbytes|torchvision"
    r"|torchaudio|flashinfer|onnxruntime|tensorflow|cupy|jaxlib|paddle|tensorrt|triton)(\b|_)",
    re.IGNORECASE,
)
_SIGNS_OUT_OF_REACH = (
    "/cutlass/include",
    "CMake Error",
    "CMakeFiles/",
    "/bin/hipcc",
    "torch.utils.ffi",
    "jitops lacks",
    "jitops does not support",
    "jitops: error: could not build",
)


class Source(NamedTuple):
    """What to give `jitops install`."""

    text: str
    is_editable: bool = False


@dataclass(frozen=True)
class Project:
    names: str = ""  # of its package, modules and folders
    source: Source | None = None
    is_building: bool = False  # and so its Python code may not be installed
    is_just_in_time: bool = False  # torch's `load` builds it
    is_on_windows: bool = False
    is_buildable: bool = True

    @staticmethod
    def of_file(path: str) -> "Project":
        """For a library, one of its package's Python files, or the name of a module."""
        if "torch_extensions/" in path or path.endswith("utils/cpp_extension.py"):
            return Project(path, is_just_in_time=True)
        is_buildable = not _OUT_OF_REACH.search(path) and "-packages/torch/" not in path
        return Project(path, _source_of_file(path), is_buildable=is_buildable)

    @staticmethod
    def of_build(log: Log) -> "Project":
        text = log.text[-_TAIL:]
        modules = [found.parts[0] for found in log.find("building '*' extension")]
        is_setup = bool(modules or log.first("setup.py", "did not run successfully", "Failed building"))
        failed = _FAILED_NAME.search(text) or _UNPACKED_BY_PIP.search(text)
        source = _source_from_installer(text, failed) or _source_from_paths(text)
        names = " ".join([*modules[-1:], f"{failed['name']}/" if failed else "", f"{source.text}/" if source else ""])
        return Project(
            names,
            source,
            is_building=True,
            is_just_in_time=not is_setup and log.first(*_JUST_IN_TIME) is not None,
            is_on_windows=is_from_windows(log),
            is_buildable=not _OUT_OF_REACH.search(names) and not log.first(*_SIGNS_OUT_OF_REACH),
        )


def is_from_windows(log: Log) -> bool:
    return log.first(*_WINDOWS) is not None


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]", "", name).lower()


def _local(place: str) -> str:
    return unquote(place.removeprefix("file://")) if place.startswith("file://") else place


def _source_from_installer(text: str, failed: re.Match[str] | None) -> Source | None:
    """From what pip, uv or poetry said that it was fetching."""
    origins = [each for each in _ORIGIN.finditer(text) if _is_origin(each)]
    if failed is None:
        # Before a package has told its name, pip stops at once, so it is the last one.
        return _source_at(origins[-1]) if origins else None
    if place := failed.groupdict().get("place"):
        return Source(_local(place))
    name = _canonical(failed["name"])
    unnamed = [each for each in origins if not each["name"]]
    candidates = [each for each in origins if _canonical(each["name"] or "") == name]
    candidates += [each for each in unnamed if name in _canonical(each["place"].rstrip("/").rpartition("/")[2])]
    if candidates or len(unnamed) == 1:
        return _source_at((candidates or unnamed)[0])
    # A name alone may be that of a private folder, and someone else's on PyPI.
    version = failed.groupdict().get("version") or ""
    is_from_index = version or _UNPACKED_BY_PIP.search(text) or name in map(_canonical, ON_PYPI.values())
    return Source(failed["name"] + version) if is_from_index else None


def _is_origin(line: re.Match[str]) -> bool:
    """`Processing dependencies for` is setuptools' and a wheel is not built."""
    return (
        not line["place"].endswith((".whl", ".egg"))
        if line["place"]
        else line["verb"] == "Collecting" and bool(line["name"])
    )


def _source_at(origin: re.Match[str]) -> Source:
    if origin["place"]:
        return Source(_local(origin["place"]), origin["verb"] == "Obtaining" and origin["place"].startswith("file:"))
    return Source(origin["name"] + (origin["version"] or ""))


def _source_from_paths(text: str) -> Source | None:
    if typed := _TYPED.search(text):
        return Source(typed["place"], bool(typed["editable"]))
    for folder in _SETUP_FOLDER.finditer(text):
        if not _TEMPORARY.search(folder[0]):
            return Source(folder[1], re.search(r"running (install|bdist)|[Bb]uilding wheel", text) is None)
    return None


def _source_of_file(path: str) -> Source | None:
    _, is_installed, inside = path.rpartition("-packages/")
    if is_installed or "/" not in path:
        module = re.sub(r"^[^/]*\.egg/", "", inside).partition("/")[0].partition(".")[0]
        return next(_installed_sources(module), Source(ON_PYPI[module]) if module in ON_PYPI else None)
    folders = (folder for folder in PurePosixPath(path).parents if folder.is_absolute() and len(folder.name) < 256)
    return next((Source(str(folder), True) for folder in folders if _has_setup_script(str(folder))), None)


def _has_setup_script(folder: str) -> bool:
    try:
        return Path(folder, "setup.py").is_file()
    except OSError:
        return False


_distributions = cache(importlib.metadata.packages_distributions)


def _installed_sources(module: str) -> Iterator[Source]:
    """Where this environment got the module from. Without a URL, pip and uv took it from an index."""
    for name in _distributions().get(module, []) if module else []:
        installed = importlib.metadata.distribution(name)
        origin = json.loads(installed.read_text("direct_url.json") or "{}")
        folder = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
        if vcs := origin.get("vcs_info"):
            yield Source(f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}{folder}")
        elif "dir_info" in origin:
            yield Source(_local(origin["url"]), origin["dir_info"].get("editable", False))
        elif not origin and (installed.read_text("INSTALLER") or "").strip() in ("pip", "uv"):
            yield Source(f"{name}=={installed.version.partition('+')[0]}")
