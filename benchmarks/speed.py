"""Race vocable against every installed peer on your own models and text.

    python benchmarks/speed.py --case NAME MODEL CORPUS [--case ...] [--runs 3] [--chart speed.svg]

MODEL is a tokenizer.json or a SentencePiece model, and CORPUS has one text a line. Each figure is the best of
--runs passes, each in a new process. A peer that gets over 0.1% of the lines wrong is left out, and named.
"""

import argparse
import builtins
import sys

import peers
from measuring import fresh, megabytes, print_table, read_lines, timed

MODES = ("one call a line", "batch", "decode")


def one_pass(library, model, corpus, in_batch):
    """Return MB/s by mode, and a hash of each line's ids."""
    # kitoken needs this to be the module, as it is in a script. A spawned process has a dict there.
    sys.modules["__main__"].__builtins__ = builtins
    lines, tok = read_lines(corpus), peers.calls(library, model)
    size = megabytes(lines)
    tok.batch(["start any threads"] * 2)
    if in_batch:
        return {"batch": size / timed(tok.batch, lines)[0]}, None
    encoding, rows = timed(list, map(tok.encode, lines))
    decoding, _ = timed(list, map(tok.decode, rows))
    return {"one call a line": size / encoding, "decode": size / decoding}, [hash(tuple(row)) for row in rows]


def race(name, model, corpus, runs):
    """Return {library: {mode: MB/s}} for those whose ids are right. Runs alternate, so that noise falls on all."""
    speeds, wanted = {library: {} for library in [*peers.rivals(model), "vocable"]}, None
    for in_batch in (False, True) * runs:
        for library in list(speeds):
            try:
                found, hashes = fresh(one_pass, library, model, corpus, in_batch)
                wanted = wanted or hashes
                wrong = sum(a != b for a, b in zip(hashes or wanted, wanted, strict=True))
                if wrong > (0 if library == "vocable" else len(wanted) / 1000):
                    raise ValueError(f"{wrong} lines differ")
            except Exception as error:
                if library == "vocable" or wanted is None:
                    raise
                print(f"{name}: {library} is left out: {str(error)[:80]}", file=sys.stderr)
                del speeds[library]
                continue
            speeds[library] |= {mode: max(speed, speeds[library].get(mode, 0)) for mode, speed in found.items()}
    return speeds


def standings(speeds):
    """Return (vocable's MB/s, the fastest peer's, its name) for each mode."""
    others = [library for library in speeds if library != "vocable"]
    return [(speeds["vocable"][mode], *max((speeds[peer][mode], peer) for peer in others)) for mode in MODES]


def draw(results, path):
    import matplotlib

    matplotlib.use("Agg")
    matplotlib.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "vocable", "font.size": 9}
    from matplotlib import pyplot

    size = (10, 1.2 + 0.5 * len(results))
    figure, panels = pyplot.subplots(1, len(MODES), figsize=size, sharey=True, layout="constrained")
    for panel, mode, column in zip(panels, MODES, zip(*results.values(), strict=True), strict=True):
        ours, theirs, names = zip(*column, strict=True)
        rows = range(len(results))
        bars = panel.barh([row - 0.2 for row in rows], ours, 0.4, color="#1f6feb", label="vocable")
        panel.bar_label(bars, [f"{a / b:.1f}×" for a, b in zip(ours, theirs, strict=True)], padding=2)
        bars = panel.barh([row + 0.2 for row in rows], theirs, 0.4, color="#b0b7c0", label="fastest peer")
        panel.bar_label(bars, names, padding=2, color="#57606a")
        panel.set(title=mode, xlabel="MB/s", xlim=(0, 1.25 * max(ours + theirs)))
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_yticks(range(len(results)), list(results))
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None} if path.endswith(".svg") else None)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--case", nargs=3, action="append", required=True, metavar=("NAME", "MODEL", "CORPUS"))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--chart", action="append", default=[], help="an .svg or .png file to draw")
    options = parser.parse_args()
    results = {name: standings(race(name, model, corpus, options.runs)) for name, model, corpus in options.case}
    cells = "{0:.0f} MB/s, **{3:.1f}×** {2}".format
    print_table(["", *MODES], ([name, *(cells(*s, s[0] / s[1]) for s in row)] for name, row in results.items()))
    for path in options.chart:
        draw(results, path)


if __name__ == "__main__":
    main()
