"""The manual's Python runs, and what it quotes from files is there."""

import re

import pytest

from support.machine import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- (?P<file>\S+) -->\n)?```(?P<language>\w+)\n(?P<text>.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks_of(page):
    return list(BLOCK.finditer(page.read_text()))


def python_of(page):
    return [block for block in blocks_of(page) if block["language"] == "python"]


def test_quotations_are_exact():
    quotations = [block for page in PAGES for block in blocks_of(page) if block["file"]]
    assert quotations
    for block in quotations:
        assert block["text"] in (ROOT / block["file"]).read_text(), block["file"]


@pytest.mark.parametrize("page", [page for page in PAGES if python_of(page)], ids=lambda page: page.name)
@pytest.mark.usefixtures("gpu_or_compiler")
def test_the_python_runs(machine, page):
    def program(block):
        return (f"__file__ = {str(ROOT / block['file'])!r}\n" if block["file"] else "") + block["text"]

    machine.python("\n".join(map(program, python_of(page))))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
