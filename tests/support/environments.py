"""Throw-away installations for the stand-ins to meet: a virtual environment, and a mismatched torchvision."""

import shutil
import site
import venv
from importlib.util import find_spec
from pathlib import Path

from elftools.elf.elffile import ELFFile


def enter_virtual_environment(machine):
    """Later processes run in a new one that borrows this one's packages. Returns its own site-packages."""
    root = machine.folder / "venv"
    venv.create(root, symlinks=True)
    (packages,) = root.glob("lib/python*/site-packages")
    lines = [f"import site; site.addsitedir({folder!r})\n" for folder in site.getsitepackages()]
    (packages / "borrowed.pth").write_text("".join(lines))
    machine.executable = root / "bin" / "python"
    return packages


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def mismatched_torchvision(folder):
    """A copy whose binary needs a function that this torch lacks, as one built for another torch does."""
    original = Path(find_spec("torchvision").origin).parent
    copy = shutil.copytree(original, folder / "torchvision")
    for libraries in original.parent.glob("torchvision.libs"):
        (folder / libraries.name).symlink_to(libraries)
    for binary in copy.glob("_C*.so"):
        with binary.open("rb") as file:
            symbols = ELFFile(file).get_section_by_name(".dynsym").iter_symbols()
            needed = (each.name for each in symbols if each["st_shndx"] == "SHN_UNDEF")
            name = next(each for each in needed if each.startswith(("aoti_torch_", "_ZN2at4_ops"))).encode()
        binary.chmod(0o755)
        binary.write_bytes(binary.read_bytes().replace(name + b"\0", name[:-3] + b"old\0"))
    return copy


def notices(process):
    return [line for line in process.stderr.splitlines() if line.startswith(("jitops: standing", "jitops: replacing"))]
