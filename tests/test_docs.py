"""The manual's examples run, its links lead somewhere, and the demo ends with timed words."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

import vocable
from vocable import limits

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def blocks(page):
    return re.findall(r"(?ms)^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"))


def shell(script, folder):
    done = subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=folder, env=ENVIRONMENT, capture_output=True)
    assert done.returncode == 0, f"{script}\n{done.stderr.decode()}"
    return done.stdout.decode()


@pytest.mark.filterwarnings("default::vocable.errors.VocableWarning")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_examples_run_in_order(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples/data", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__example__"}
    for language, code in blocks(page):
        if language == "sh":
            shell(code, tmp_path)
        else:
            exec(compile(code, page.name, "exec"), names)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_every_page_limit_and_method_is_listed():
    readme, api, stated = (
        (ROOT / name).read_text("utf-8") for name in ("README.md", "docs/reference/api.md", "docs/reference/limits.md")
    )
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    assert [name for name in vars(limits) if name.isupper() and f"`{name}`" not in stated] == []
    public = [name for name in (*vars(vocable.Tokenizer), *vocable.__all__) if not name.startswith("_")]
    assert [name for name in public if not re.search(rf"`(vocable\.)?{name}\b", api)] == []


def test_the_demo_ends_with_timed_words(tmp_path):
    words = re.findall(r"(?m)^utt1 1 ([\d.]+) [\d.]+ (.*)", shell(f"sh '{ROOT}/examples/demo.sh' .", tmp_path))
    assert [text for _, text in words] == [*"我看到一条", "BIG", "鳄", "鱼", "IN", "THE", "PARK"]
    assert sorted(words, key=lambda word: float(word[0])) == words
