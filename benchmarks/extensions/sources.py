"""The extensions from PyPI that the benchmark and tests/packages build, and how their sources get here.

Downloads are kept in build/sdists, or in the folder that SDIST_DIR names. For a machine with no network, fill that
folder elsewhere with `python -m benchmarks.extensions.sources`.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Package:
    file: str
    sha256: str  # its first 16 digits
    # What its own instructions tell users to set for the build.
    variables: dict[str, str] = field(default_factory=dict)
    needs_pkg_resources: bool = False


PACKAGES = {
    "basicsr": Package("basicsr-1.4.2.tar.gz", "b89b595a87ef964c", {"BASICSR_EXT": "True"}),
    "causal-conv1d": Package("causal_conv1d-1.7.0.tar.gz", "3202758494eaa7b5"),
    "chamferdist": Package("chamferdist-1.0.3.tar.gz", "ac9d3a723329d230"),
    "DCNv4": Package("DCNv4-1.0.0.post2.tar.gz", "eacf5bff14cb89ff"),
    "gsplat": Package("gsplat-1.5.3.tar.gz", "343f080c470e891b"),
    "inplace-abn": Package("inplace-abn-1.1.0.tar.gz", "7c286ca53d35cb37"),
    "mamba-ssm": Package("mamba_ssm-2.3.2.post1.tar.gz", "104cc47e9101e540"),
    "mmcv": Package("mmcv-2.1.0.tar.gz", "d387bcab66b46747", needs_pkg_resources=True),
    "nerfacc": Package("nerfacc-0.5.3.tar.gz", "01850cbbd71b6aea"),
    "neural-renderer-pytorch": Package("neural_renderer_pytorch-1.1.3.tar.gz", "d0d86b003c2cc1a4"),
    "pytorch-fast-transformers": Package("pytorch-fast-transformers-0.4.0.tar.gz", "d1826bc31b9dfbcd"),
    "qtorch": Package("qtorch-0.3.0.tar.gz", "3fc2e9b27d58d183"),
    "rwkv": Package("rwkv-0.8.32.tar.gz", "a7941f38d40a55cf"),
    "sam2": Package("sam2-1.1.0.tar.gz", "7e0ea252d43c10d8", {"SAM2_BUILD_ALLOW_ERRORS": "0"}),
    "spatial-correlation-sampler": Package("spatial_correlation_sampler-0.5.0.tar.gz", "872d720d3740f3ca"),
    "sru": Package("sru-2.6.0-py3-none-any.whl", "bcb4d6c095145ffc"),  # its sdist lacks a file that setup.py reads
    "torch-cluster": Package("torch_cluster-1.6.3.tar.gz", "78d5a930a5bbd0d8"),
    "torch-linear-assignment": Package("torch_linear_assignment-0.0.6.tar.gz", "6aad76d3c976b40c"),
    "torch-scatter": Package("torch_scatter-2.1.2.tar.gz", "69b3aa435f2424ac"),
    "torch-sparse": Package("torch_sparse-0.6.18.tar.gz", "2f14c510a6e93f40"),
    "torch-spline-conv": Package("torch_spline_conv-1.2.2.tar.gz", "ed45a81da29f7746"),
    "torchsort": Package("torchsort-0.1.10.tar.gz", "416a7dd2ab88332b"),
    "transformers": Package("transformers-4.44.2.tar.gz", "36aa17cc92ee1540"),
    "warp-rnnt": Package("warp_rnnt-0.7.0.tar.gz", "d50d34defc137785", needs_pkg_resources=True),
}
# Later releases have dropped pkg_resources.
OLD_SETUPTOOLS = Package("setuptools-79.0.1-py3-none-any.whl", "e147c0549f27767b")


def archive(package: Package) -> Path:
    path = _kept_at(package)
    if not path.exists():
        # In a process of its own, because importing pip changes logging and setuptools.
        subprocess.run([sys.executable, "-m", "benchmarks.extensions.sources", package.file], cwd=ROOT, check=True)
    if not hashlib.sha256(path.read_bytes()).hexdigest().startswith(package.sha256):
        raise ValueError(f"{path} is not the pinned release. Delete it, and it will be downloaded again.")
    return path


def unpack(package: Package, folder: Path) -> Path:
    """Returns the folder that holds its setup.py."""
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-xf", archive(package), "-C", folder, "--strip-components=1"], check=True)
    return folder


def import_path(package: Package, folder: Path) -> list[str]:
    """What must come first on Python's path for the package to build and import. It is unpacked in `folder`."""
    if not package.needs_pkg_resources:
        return []
    shutil.unpack_archive(archive(OLD_SETUPTOOLS), folder, "zip")
    return [str(folder)]


def _kept_at(package: Package) -> Path:
    return Path(os.environ.get("SDIST_DIR") or ROOT / "build" / "sdists").resolve() / package.file


def _download(package: Package) -> None:
    """From the index that pip is set to use. `pip download` would run setup.py, and several of these need a GPU."""
    from pip._internal.commands.download import DownloadCommand

    command = DownloadCommand("download", "")
    options, _ = command.parse_args([])
    with command.main_context():
        session = command.get_default_session(options)
        project = re.split(r"-\d", package.file)[0]
        releases = command._build_package_finder(options, session).find_all_candidates(project)
        links = [release.link for release in releases if release.link.filename == package.file]
        if not links:
            raise FileNotFoundError(f"pip's index does not offer {package.file}. Put it at {_kept_at(package)}.")
        response = session.get(links[0].url_without_fragment)
        response.raise_for_status()
    path = _kept_at(package)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        Path(scratch, path.name).write_bytes(response.content)
        Path(scratch, path.name).replace(path)


if __name__ == "__main__":
    for each in (*PACKAGES.values(), OLD_SETUPTOOLS):
        if each.file in sys.argv[1:] or not sys.argv[1:]:
            _download(each)
