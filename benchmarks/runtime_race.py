"""Race libvocable against libsentencepiece, from C++.

    make runtime && python benchmarks/runtime_race.py --case NAME MODEL CORPUS [--case ...]

Needs Debian's libsentencepiece-dev, and Linux. Each figure is the best of --runs new processes, which take turns.
Opening includes a first encode. Encoding is one call a line, which returns a vector. Debian's release is older than
0.2.2, so the file is exported with that one's ties; the ids must then be the same.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from measuring import print_table

import vocable

HERE = Path(__file__).resolve().parent
PREFIX = HERE.parent / "build/runtime/prefix"


def compile_program(folder):
    """Return runtime_race.cpp as a program, and the library that it uses."""
    (library,) = PREFIX.glob("lib*/libvocable.so")
    program, flags = Path(folder, "race"), [f"-I{PREFIX}/include", library, f"-Wl,-rpath,{library.parent}"]
    command = ["c++", "-std=c++17", "-O2", HERE / "runtime_race.cpp", "-o", program, *flags, "-lsentencepiece"]
    subprocess.run(command, check=True)
    return program, library


def row(program, name, model, corpus, runs):
    exported = program.with_name("model.vocable")
    vocable.load(model, ties="sentencepiece-0.2.1").export(exported, "runtime")
    commands = [[program, "vocable", exported, corpus], [program, "sentencepiece", model, corpus]]
    passes = [[subprocess.check_output(command).split() for command in commands] for _ in range(runs)]
    assert len({found[3] for both in passes for found in both}) == 1, "the ids differ"
    ours, theirs = ([min(float(both[side][i]) for both in passes) for i in range(3)] for side in (0, 1))
    size = Path(corpus).stat().st_size / 1e6
    return [
        name,
        f"{ours[0] * 1e3:.1f} / {theirs[0] * 1e3:.1f}, **{theirs[0] / ours[0]:.1f}×**",
        f"{size / ours[1]:.0f} / {size / theirs[1]:.1f}, **{theirs[1] / ours[1]:.1f}×**",
        f"{ours[2] / 1024:.1f} / {theirs[2] / 1024:.1f}",
    ]


def parse_options(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--case", nargs=3, action="append", required=True, metavar=("NAME", "MODEL", "CORPUS"))
    parser.add_argument("--runs", type=int, default=5)
    return parser.parse_args()


def main():
    options = parse_options(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        program, library = compile_program(folder)
        rows = (row(program, *case, options.runs) for case in options.case)
        print_table(["model, text", "opening, ms", "encoding, MB/s", "peak MB"], rows)
    print(f"\nThe stripped library takes {library.stat().st_size / 1e6:.2f} MB.")


if __name__ == "__main__":
    main()
