"""The one file through which stand-ins reach every process of a Python environment.

What is enabled is a dict from names to whether each replaces an extension that works.
"""

import json
import os
import site
import sysconfig
from pathlib import Path

_HEADING = "# Delete this file, or run `jitops compat disable`, to turn off these stand-ins: "


def file() -> Path:
    """In the user's own packages if jitops is, since the environment's are then seldom writable."""
    own = Path(site.getusersitepackages())
    folder = own if site.ENABLE_USER_SITE and own in Path(__file__).parents else Path(sysconfig.get_path("purelib"))
    return folder / "jitops-compat.pth"


def read(path: Path) -> dict[str, bool]:
    try:
        return dict(json.loads(path.read_text("ascii").partition("\n")[0].removeprefix(_HEADING)))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError):
        raise RuntimeError(f"{path} is damaged; `jitops compat disable` removes it") from None


def write(path: Path, enabled: dict[str, bool]) -> None:
    # Every start of Python compiles this, so it has only the class.
    source = Path(__file__).with_name("_startup.py").read_text("ascii")
    program = f"import sys\n{source[source.index('class JitopsTrigger') :]}JitopsTrigger({enabled!r})\n"
    # Python runs a line that starts with `import`. The rename keeps a starting process from reading half of it.
    temporary = path.with_suffix(f".{os.getpid()}.tmp")
    try:
        temporary.write_text(f"{_HEADING}{json.dumps(enabled)}\nimport sys; exec({program!r}, {{}})\n", "ascii")
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
