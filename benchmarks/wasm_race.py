"""Measure the ES module in node, beside libvocable from C++.

    make runtime wasm && python benchmarks/wasm_race.py --case NAME MODEL CORPUS [--case ...]

Needs what runtime_race.py needs, and measures as it does. Encoding is one call a line. In JavaScript it includes
turning each string into UTF-8, and the ids into an array.
"""

import subprocess
import tempfile
from pathlib import Path

from measuring import print_table
from runtime_race import HERE, compile_program, parse_options

import vocable


def row(program, name, model, corpus, runs):
    exported = program.with_name("model.vocable")
    vocable.load(model).export(exported, "runtime")
    commands = [["node", HERE / "wasm_race.mjs", exported, corpus], [program, "vocable", exported, corpus]]
    passes = [[subprocess.check_output(command).split() for command in commands] for _ in range(runs)]
    assert len({int(found[3]) % 2**32 for both in passes for found in both}) == 1, "the ids differ"
    wasm, native = ([min(float(both[side][i]) for both in passes) for i in range(3)] for side in (0, 1))
    size = Path(corpus).stat().st_size / 1e6
    opening = f"{wasm[0] * 1e3:.1f} / {native[0] * 1e3:.1f}"
    return [name, f"{wasm[2] * 1e3:.0f}", opening, f"{size / wasm[1]:.0f} / {size / native[1]:.0f}"]


def main():
    options = parse_options(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        program, _ = compile_program(folder)
        rows = (row(program, *case, options.runs) for case in options.case)
        print_table(["model, text", "import, ms", "opening, ms", "encoding, MB/s"], rows)


if __name__ == "__main__":
    main()
