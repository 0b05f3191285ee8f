"""The npm package, as a user installs it. `make wasm-test` runs this."""

import gzip
import re
import shutil
import subprocess

import pytest
from support import ROOT, cli

PACKAGE = ROOT / "build/wasm/package"
GUIDE = (ROOT / "docs/guides/javascript.md").read_text(encoding="utf-8")


def run(*command, folder):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    shutil.copy(ROOT / "examples/data/text", folder)
    for line in re.findall(r"(?m)^vocable (.*)", GUIDE):
        assert cli(*line.split(), cwd=folder)[0] == 0
    (folder / "package.json").write_text('{"type": "module"}')
    archive = run("npm", "pack", "--offline", PACKAGE, folder=folder).stdout.strip()
    assert run("npm", "install", "--offline", "--no-audit", archive, folder=folder).returncode == 0
    return folder


def test_it_is_under_400_kb_compressed():
    assert len(gzip.compress((PACKAGE / "vocable.js").read_bytes())) < 400_000


def test_the_guide_prints_what_it_says(project):
    code, shown = zip(*re.findall(r"(?ms)^```js\n(.*?)^```\n```text\n(.*?)^```", GUIDE), strict=True)
    (project / "main.js").write_text("".join(code), encoding="utf-8")
    done = run("node", "main.js", folder=project)
    assert (done.stderr, done.stdout.split()) == ("", "".join(shown).split())


def test_the_types_take_the_guide_and_refuse_a_mistake(project):
    code = "".join(re.findall(r"(?ms)^```js\n(.*?)^```", GUIDE))
    (project / "node.d.ts").write_text('declare module "node:fs" { function readFileSync(path: string): Uint8Array; }')
    (project / "main.ts").write_text(code + "tok.encode([1]);\n", encoding="utf-8")
    options = ["--strict", "--noEmit", "--target", "es2022", "--module", "nodenext"]
    (complaint,) = run("tsc", *options, "main.ts", "node.d.ts", folder=project).stdout.splitlines()
    assert "'number[]' is not assignable to parameter of type 'string'" in complaint
