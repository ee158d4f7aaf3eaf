"""The cache of objects, precompiled headers and modules: one folder of files that are named by their inputs' hash.

A file is made in a scratch folder and then renamed, so whatever has a name here is whole.
"""

import atexit
import contextlib
import fcntl
import functools
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from jitops import _native

_SCRATCH_PREFIX = "scratch-"
_CLAIMS = "claims"
_TRIMMED = "trimmed"
_MOST_WAIT_SECONDS = 120
_IN_USE_SECONDS = 600  # A build may still need what was used this recently.
_ABANDONED_SECONDS = 3600

_thread_locks: dict[str, threading.Lock] = {}


def key_of(*parts: object) -> str:
    """Hosts with different processors may share the folder."""
    return _native.hash_bytes(ascii((os.uname().machine, parts)).encode())


def cache_folder() -> Path | None:
    folder = _native.build_folder()
    return Path(folder) if folder else None


def writable_folder() -> Path:
    if folder := cache_folder():
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return _temporary_folder()


def find(name: str) -> Path | None:
    return _use(cache_folder(), name) or _use(writable_folder(), name)


def make(name: str, scratch: Path, write: Callable[[Path], None]) -> Path:
    """The entry with this name. If there is none, `write` is given a path at which to make it."""
    if found := find(name):
        return found
    with _claim(name):
        if found := find(name):
            return found
        write(scratch / name)
        return (scratch / name).replace(writable_folder() / name)


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=writable_folder(), ignore_cleanup_errors=True) as name:
        yield Path(name)


def publish(source: Path, target: Path) -> None:
    """Copies a module. A process that has the old one loaded keeps it, and none ever sees half of the new one."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{os.urandom(6).hex()}")
    try:
        shutil.copy(source, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def entries() -> dict[Path, os.stat_result]:
    folder, found = cache_folder(), {}
    for path in folder.glob("*") if folder else ():
        with contextlib.suppress(OSError):  # another process may be trimming
            found[path] = path.stat()
    return found


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def trim() -> None:
    """Removes what killed builds left, and the least recently used files beyond the cache's limit."""
    # Walking the cache can take longer than a small build, so it is not done after each.
    stamp = writable_folder() / _TRIMMED
    with contextlib.suppress(OSError):
        if stamp.exists() and time.time() - stamp.stat().st_mtime < _IN_USE_SECONDS:
            return
        stamp.touch()
    by_age = sorted(entries().items(), key=lambda entry: entry[1].st_mtime)
    excess = sum(status.st_size for _, status in by_age) - _native.report("cache")["limit"]
    for path, status in by_age:
        idle_seconds = time.time() - status.st_mtime
        is_abandoned = path.name.startswith(_SCRATCH_PREFIX) and idle_seconds > _ABANDONED_SECONDS
        if is_abandoned or (excess > 0 and idle_seconds > _IN_USE_SECONDS and path.is_file() and status.st_size):
            with contextlib.suppress(OSError):
                remove(path)
                excess -= status.st_size


def _use(folder: Path | None, name: str) -> Path | None:
    try:
        # A power cut can leave a renamed file empty.
        if folder is None or (folder / name).stat().st_size == 0:
            return None
    except OSError:
        return None
    with contextlib.suppress(OSError):  # the cache may be read-only
        os.utime(folder / name)
    return folder / name


@contextlib.contextmanager
def _claim(name: str) -> Iterator[None]:
    """Keeps ranks from all compiling the same file. It only saves work: a build that cannot get it goes ahead.

    The claim is a lock on one byte of an empty file, which the system drops when its holder dies.
    """
    byte = int(key_of(name)[:7], 16)
    deadline = time.monotonic() + _MOST_WAIT_SECONDS
    with _thread_locks.setdefault(name, threading.Lock()):
        with contextlib.suppress(OSError):  # some network file systems have no locks
            while not _try_lock(byte) and time.monotonic() < deadline:
                time.sleep(0.02)
        try:
            yield
        finally:
            with contextlib.suppress(OSError):
                fcntl.lockf(_claims_file(), fcntl.LOCK_UN, 1, byte)


def _try_lock(byte: int) -> bool:
    try:
        fcntl.lockf(_claims_file(), fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)
    except BlockingIOError:
        return False
    return True


@functools.cache
def _claims_file() -> int:
    """It stays open, since closing it would drop every claim of this process."""
    return os.open(writable_folder() / _CLAIMS, os.O_RDWR | os.O_CREAT, 0o666)


@functools.cache
def _temporary_folder() -> Path:
    folder, owner = Path(tempfile.mkdtemp(prefix="jitops-")), os.getpid()

    @atexit.register
    def remove_unless_forked() -> None:
        if os.getpid() == owner:
            shutil.rmtree(folder, ignore_errors=True)

    return folder


os.register_at_fork(after_in_child=_thread_locks.clear)
