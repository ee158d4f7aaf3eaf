"""torchvision's operators."""

from jitops.compat._finder import Plan


def plans(replace: bool) -> dict[str, Plan]:
    return {}
