"""Write the character maps in src/vocable/training/charsmaps. Needs `pip install unicodedata2==17.0.0`.

sentencepiece 0.2.3 has Unicode 17.0.0 too, and the tests hold each map to its rule of the same name.
"""

import zlib
from collections import defaultdict
from itertools import product
from pathlib import Path

import regex
import unicodedata2 as unicodedata

from vocable.training.charsmap import compile_rules

FOLDER = Path(__file__).resolve().parent.parent / "src/vocable/training/charsmaps"
ASSIGNED = [c for c in map(chr, range(1, 0x110000)) if unicodedata.category(c) not in ("Cn", "Cs", "Co")]
NMT_SPACES = "\t\n\f\r\u061c\u1680\u200b\u200c\u200e\u200f\u2028\u2029\u2581\ufeff\ufffd"
NMT_DROPPED = [c for c in map(chr, (*range(1, 0x20), 0x7F, 0x8F, 0x9F)) if c not in NMT_SPACES]
FULL_WIDTH_TILDE = "\uff5e"  # differs from ~ in Japanese


def nfkc() -> dict[str, str]:
    """Return a rule for each character that NFKC changes, and for each way to spell one that it composes."""
    rules = {c: composed for c in ASSIGNED if (composed := unicodedata.normalize("NFKC", c)) != c}
    spellings = defaultdict(list)
    for character in ASSIGNED:
        spellings[unicodedata.normalize("NFKD", character)].append(character)
    for parts in list(spellings):
        if (composed := unicodedata.normalize("NFKC", parts)) != parts:
            rules |= dict.fromkeys(map("".join, product(*(spellings[part] for part in parts))), composed)
    return rules


def with_nmt(rules: dict[str, str]) -> dict[str, str]:
    rules = rules | dict.fromkeys(NMT_SPACES, " ") | dict.fromkeys(NMT_DROPPED, "")
    del rules[FULL_WIDTH_TILDE]
    return rules


def with_case_folding(rules: dict[str, str]) -> dict[str, str]:
    # Unicode's simple folding. `regex` leaves the four letters I to the caller, for the sake of Turkish.
    folded = {c: regex._regex.fold_case(regex.IGNORECASE | regex.UNICODE, c) for c in ASSIGNED} | {"I": "i"}
    changed = {c: to for c, to in folded.items() if to != c and to in folded}
    table = str.maketrans(changed)
    return changed | {key: text.translate(table) for key, text in rules.items()}


def without_redundant(rules: dict[str, str]) -> dict[str, str]:
    """Return `rules` without those that shorter ones already carry out."""
    kept: dict[str, str] = {}
    for key in sorted(rules, key=len):
        result, rest = "", key
        while rest:
            size = next((size for size in range(len(rest), 1, -1) if rest[:size] in kept), 1)
            result, rest = result + kept.get(rest[:size], rest[:size]), rest[size:]
        if result != rules[key]:
            kept[key] = rules[key]
    return kept


def main() -> None:
    assert unicodedata.unidata_version == "17.0.0", unicodedata.unidata_version
    maps = {"nfkc": without_redundant(nfkc())}
    maps["nmt_nfkc"] = with_nmt(maps["nfkc"])
    maps |= {f"{name}_cf": with_case_folding(rules) for name, rules in maps.items()}
    FOLDER.mkdir(exist_ok=True)
    for name, rules in maps.items():
        (FOLDER / f"{name}.zlib").write_bytes(zlib.compress(compile_rules(without_redundant(rules)), 9))


if __name__ == "__main__":
    main()
