"""Every example in the manual runs, and prints what the manual says."""

import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from symprior.parsing.formulas import parse_formula
from symprior.parsing.tables import parse_table
from symprior.probability.families import families

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(name):
    return (ROOT / name).read_text("utf-8")


def run_command(line):
    """`# exit 1` after a command gives its status."""
    status = re.search(r"# exit (\d)", line)
    program, *arguments = shlex.split(line, comments=True)
    done = subprocess.run(
        [Path(sys.executable).with_name(program), *arguments], capture_output=True, check=False
    )
    assert done.returncode == (int(status[1]) if status else 0), done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in MarkdownIt().parse(text_of(page)):
        language, _, title = block.info.partition(" title=")
        if title:
            Path(title).write_text(block.content, "utf-8")
        if language == "python":
            exec(block.content, names)
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(block.content, names, page.name, None, block.map[0])
            assert doctest.DocTestRunner().run(example, clear_globs=False).failed == 0
            names = example.globs
        elif language == "sh":
            for line in re.findall("^symprior .*", block.content, re.MULTILINE):
                run_command(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#]+)", text_of(page)):
        assert (page.parent / target).exists()


def test_the_syntax_tables_are_readable():
    formulas, sets = (text_of("docs/text.md").split("\n## ")[k] for k in (1, 2))
    for row in re.findall(r"^\|.*", formulas, re.MULTILINE):
        for example in re.findall("`(.*?)`", row):
            assert parse_formula(example.replace("\\|", "|")) is not None
    for cell in re.findall(r"^\| (`.*?) \|", sets, re.MULTILINE):
        for example in re.findall("`(.*?)`", cell):
            assert parse_table(example).sets


def test_every_family_is_listed_with_its_density():
    table = text_of("docs/families.md").replace("\\|", "|")
    assert [f.name for f in families() if f"| {f.name} " not in table or f"`{f.density}`" not in table] == []
