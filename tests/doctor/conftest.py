import json

import pytest

from jitops._cli import main


@pytest.fixture
def doctor(tmp_path, capsys):
    """Returns the findings for a file, a text or bytes."""

    def examine(given):
        if isinstance(given, str | bytes):
            (tmp_path / "pasted").write_bytes(given.encode() if isinstance(given, str) else given)
            given = tmp_path / "pasted"
        assert main(["doctor", "--json", str(given)]) == 0
        return json.loads(capsys.readouterr().out)["findings"]

    return examine


@pytest.fixture
def cpu_torch(tmp_path):
    """A folder for PYTHONPATH, with a torch for the CPU that has no libraries and must never be imported."""
    package = tmp_path / "site" / "torch"
    (package / "lib").mkdir(parents=True)
    (package / "__init__.py").write_text("raise SystemExit('imported')")
    (package / "version.py").write_text("__version__ = '2.5.1+cpu'\ncuda: Optional[str] = None\n")
    return package.parent
