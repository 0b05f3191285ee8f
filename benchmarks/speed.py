"""Race vocable against every installed peer on your own models and text.

    python benchmarks/speed.py --case NAME MODEL CORPUS [--case ...] [--runs 3] [--chart speed.svg]

MODEL is a tokenizer.json or a SentencePiece model, and CORPUS has one text a line. Each figure is the best of
--runs passes, each in a new process. A peer that gets over 0.1% of the lines wrong is left out, and named.
"""

import argparse

import peers
from measuring import megabytes, read_lines, timed
from racing import print_standings, race

MODES = ("one call a line", "batch", "decode")


def one_pass(library, model, corpus, in_batch):
    """Return MB/s by mode, and a hash of each line's ids."""
    lines, tok = read_lines(corpus), peers.calls(library, model)
    size = megabytes(lines)
    tok.batch(["start any threads"] * 2)
    if in_batch:
        return {"batch": size / timed(tok.batch, lines)[0]}, None
    encoding, rows = timed(list, map(tok.encode, lines))
    decoding, _ = timed(list, map(tok.decode, rows))
    return {"one call a line": size / encoding, "decode": size / decoding}, [hash(tuple(row)) for row in rows]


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
    results = {case[0]: race(*case, one_pass, (False, True) * options.runs, MODES) for case in options.case}
    print_standings(results, MODES)
    for path in options.chart:
        draw(results, path)


if __name__ == "__main__":
    main()
