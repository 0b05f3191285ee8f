"""Racing vocable against the peers whose ids are right."""

import re
import sys

import peers
from measuring import fresh, print_table


def race(name, model, corpus, one_pass, passes, modes, finalists=""):
    """Return (vocable's MB/s, the fastest peer's, its name) for each of `modes`, each at its best.

    `one_pass(library, model, corpus, kind)` runs in a new process for each kind in `passes`. It returns MB/s by mode,
    and a hash of each text's ids or None. The libraries take turns, so that noise falls on all. A peer whose name does
    not match `finalists` runs only the first pass.
    """
    speeds, wanted = {library: {} for library in [*peers.rivals(model), "vocable"]}, None
    for kind in passes:
        for library in [one for one in speeds if not speeds[one] or re.search(f"{finalists}|vocable", one)]:
            try:
                found, hashes = fresh(one_pass, library, model, corpus, kind)
                wanted = wanted or hashes
                wrong = sum(a != b for a, b in zip(hashes or wanted, wanted, strict=True))
                if wrong > (0 if library == "vocable" else len(wanted) / 1000):
                    raise ValueError(f"{wrong} texts differ")
            except Exception as error:
                if library == "vocable" or wanted is None:
                    raise
                print(f"{name}: {library} is left out: {str(error)[:80]}", file=sys.stderr)
                del speeds[library]
                continue
            speeds[library] |= {mode: max(speed, speeds[library].get(mode, 0)) for mode, speed in found.items()}
    ours = speeds.pop("vocable")
    return [(ours[mode], *max((found.get(mode, 0), peer) for peer, found in speeds.items())) for mode in modes]


def print_standings(results, modes):
    cell = "{0:.0f} MB/s, **{3:.1f}×** {2}".format
    print_table(["", *modes], ([name, *(cell(*s, s[0] / s[1]) for s in row)] for name, row in results.items()))
