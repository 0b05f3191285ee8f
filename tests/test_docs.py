"""The manual's examples run, its links lead somewhere, and the demo ends with timed words."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, skip_without_whisper

import vocable
from vocable import limits
from vocable.cli.dispatch import COMMANDS, group

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def blocks(page):
    """Return (language, code, the output shown right after it)."""
    return re.findall(r"(?ms)^```(python|sh)\n(.*?)^```\n(?:\n?```text\n(.*?)^```)?", page.read_text(encoding="utf-8"))


def shell(script, folder):
    done = subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=folder, env=ENVIRONMENT, capture_output=True)
    assert done.returncode == 0, f"{script}\n{done.stderr.decode()}"
    return done.stdout.decode()


@pytest.mark.filterwarnings("default::vocable.errors.VocableWarning")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_examples_run_in_order(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples/data", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    skip_without_whisper(page.read_text(encoding="utf-8"))
    names = {"__name__": "__example__"}
    for language, code, shown in blocks(page):
        if language == "sh":
            printed = shell(code, tmp_path)
        else:
            exec(compile(code, page.name, "exec"), names)
            printed = capsys.readouterr().out
        assert not shown or printed.split() == shown.split(), f"{code}\n{printed}"


def test_the_examples_in_the_commands_help_run_in_order(tmp_path):
    shutil.copytree(ROOT / "examples/data", tmp_path, dirs_exist_ok=True)
    np.save(tmp_path / "talk.npy", np.log(np.eye(400)[[0, 0, 399, 0]] * 0.99 + 0.01 / 400))
    for name in COMMANDS:
        examples = re.split(r"Examples?:", group.get_command(None, name).help)[1]
        assert f"vocable {name} " in examples
        shell(examples, tmp_path)
        (tmp_path / "talk.txt").write_text(vocable.load(tmp_path / "bpe.model").decode([399]), encoding="utf-8")


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_every_limit_is_stated():
    stated = (ROOT / "docs/reference/limits.md").read_text("utf-8")
    assert [name for name in vars(limits) if name.isupper() and f"`{name}`" not in stated] == []


def test_the_demo_ends_with_timed_words(tmp_path):
    words = re.findall(r"(?m)^utt1 1 ([\d.]+) [\d.]+ (.*)", shell(f"sh '{ROOT}/examples/demo.sh' .", tmp_path))
    assert [text for _, text in words] == [*"我看到一条", "BIG", "鳄", "鱼", "IN", "THE", "PARK"]
    assert sorted(words, key=lambda word: float(word[0])) == words
