"""Install vocable in clean environments, and run the demo in each: try_packages.py [WHEEL]

With no argument, it builds and tries an sdist, a wheel and the git checkout's last commit. A given wheel must install
and run with no compiler in reach, and then pass the thread tests.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHIPPED = ("vocable/py.typed", "vocable/_native/_core.pyi", "licenses/LICENSE")
DEMO_TOOLS = ("sh", "cp", "dirname", "head", "mkdir", "sed", "tee")


def run(*command: object, **options: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def try_source(source: object, folder: Path, *, may_compile: bool = True) -> None:
    run(sys.executable, "-m", "venv", folder)
    for tool in DEMO_TOOLS:
        (folder / "bin" / tool).symlink_to(shutil.which(tool))
    environment = os.environ | {"PATH": str(folder / "bin")}
    if may_compile:
        run(folder / "bin/pip", "install", "-q", source, cwd=folder)
    else:
        run("pip", "install", "-q", "--only-binary", ":all:", source, cwd=folder, env=environment)
    output = run("sh", ROOT / "examples/demo.sh", folder / "demo", cwd=folder, env=environment)
    if not output.endswith(" IN THE PARK\n\n"):
        sys.exit(f"{source}: the demo did not end with its subtitle:\n{output}")
    print(f"{source}: {run(folder / 'bin/vocable', '--version').strip()} ran the demo")


def check_contents(wheel: Path) -> None:
    names = zipfile.ZipFile(wheel).namelist()
    if missing := [part for part in SHIPPED if not any(name.endswith(part) for name in names)]:
        sys.exit(f"the wheel lacks {missing}")


def try_wheel(wheel: Path, scratch: Path) -> None:
    check_contents(wheel)
    try_source(wheel, scratch, may_compile=False)
    run(scratch / "bin/pip", "install", "-q", "hypothesis", "pytest", "sentencepiece")
    tests = ["tests/engine/test_threads.py", "tests/engine/test_padding.py", "tests/test_tokenizer.py"]
    subprocess.run([scratch / "bin/pytest", "-q", "-k", "thread", *tests], check=True, cwd=ROOT)


def try_all(scratch: Path) -> None:
    run(sys.executable, "-m", "build", "--outdir", scratch, ROOT)  # the wheel is built from the sdist
    (wheel,), (sdist,) = scratch.glob("*.whl"), scratch.glob("*.tar.gz")
    check_contents(wheel)
    for index, source in enumerate((wheel, sdist, f"git+{ROOT.as_uri()}")):
        try_source(source, scratch / f"environment-{index}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        try_wheel(Path(sys.argv[1]).resolve(), Path(name)) if sys.argv[1:] else try_all(Path(name))
