"""Write native/text/unicode_data.inc.

    python tools/unicode_tables.py DerivedAge.txt

Run it on Python 3.11 to 3.13, with `regex` 2026.12 or later. DerivedAge.txt is from any Unicode Character
Database since 9.0 (Debian: unicode-data). The references disagree on their Unicode version, so each
property is taken from the version that its reference uses; docs/reference/limits.md lists them.
"""

import importlib.machinery
import importlib.util
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import regex
from regex import _regex

OUTPUT = Path(__file__).resolve().parent.parent / "native/text/unicode_data.inc"
ALL = "".join(map(chr, range(0x110000)))
HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)  # composed by arithmetic

# These orders are those of kCategoryNames and Break in unicode.cpp.
CATEGORIES = "LuLtLlLmLoMnMcMeNdNlNoPcPdPsPePiPfPoSmScSkSoZsZlZpCcCfCsCoCn"
BREAKS = ["CR", "LF", "Control", "Extend", "ZWJ", "RI", "Prepend", "SpacingMark", "L", "V", "T", "LV", "LVT"]

# Characters whose category changed after the old versions that tokenizers still uses.
CATEGORY_IN_9 = {0x1734: "Mn", 0x1171E: "Mn", 0x1CF2: "Mc", 0x1CF3: "Mc", 0xA9BD: "Mc", 0x111C9: "Po"}
CATEGORY_IN_8 = CATEGORY_IN_9 | {0x1885: "Lo", 0x1886: "Lo"}


def database(version: str, folder: str) -> Any:
    """Return the `unicodedata2` module of one Unicode version, installed under `folder`."""
    target = f"{folder}/{version}"
    install = [sys.executable, "-m", "pip", "install", "-q", "--target", target, f"unicodedata2=={version}"]
    subprocess.run(install, check=True)
    spec = importlib.machinery.PathFinder.find_spec("unicodedata2", [target])
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    assert module.unidata_version == version
    return module


def having(pattern: str) -> set[int]:
    return set(map(ord, regex.findall(pattern, ALL)))


def assigned_by(version: float, ages: Path) -> set[int]:
    rows = regex.findall(r"(?m)^(\w+)(?:\.\.(\w+))?\s*; ([\d.]+)", ages.read_text(encoding="utf-8"))
    return {c for a, b, age in rows if float(age) <= version for c in range(int(a, 16), int(b or a, 16) + 1)}


def table(declaration: str, rows: Iterable[Sequence[int]]) -> str:
    body = " ".join("{" + ",".join(map(str, row)) + "}," for row in rows)
    return f"constexpr {declaration}[] = {{\n{textwrap.fill(body, 120)}\n}};\n"


def runs(name: str, values: Sequence[int]) -> str:
    return table(f"Run {name}", ((c, value) for c, value in enumerate(values) if c == 0 or value != values[c - 1]))


def case_maps(newest: Any) -> tuple[dict[int, str], dict[int, str]]:
    upper = {ord(c): c.upper() for c in ALL if c.upper() != c}
    lower = {ord(c): c.lower() for c in ALL if c.lower() != c}
    # Capitals newer than this Python: their other case is the one character that matches them.
    for code in having(r"\p{Changes_When_Lowercased}") - lower.keys():
        others = _regex.get_all_cases(regex.IGNORECASE | regex.UNICODE, code)
        (lower[code],) = (chr(c) for c in others if c is not None and newest.category(chr(c)) == "Ll")
    return upper, lower


def normalization(ucd: Any) -> tuple[str, list[set[int]]]:
    """Return the tables, and for NFC, NFD, NFKC and NFKD the characters that the form may change or move."""
    changed = {form: {ord(c) for c in ALL if ucd.normalize(form, c) != c} for form in ("NFC", "NFD", "NFKC", "NFKD")}
    steps = {c: ucd.decomposition(chr(c)).split() for c in sorted(changed["NFKD"]) if c not in HANGUL_SYLLABLES}
    composed = changed["NFD"] - changed["NFC"]
    pairs = [(*(int(field, 16) for field in steps[c]), c) for c in steps if c in composed]
    pool, rows = [], []
    for code, fields in steps.items():
        parts = [int(field, 16) for field in fields if field[0] != "<"]
        rows.append((code, len(pool), len(parts), int(fields[0][0] == "<")))
        pool += parts
    combining = [ucd.combining(c) for c in ALL]
    moves = {c for c, value in enumerate(combining) if value}
    joins = {second for _, second, _ in pairs} | {*range(0x1161, 0x1176), *range(0x11A8, 0x11C3)}
    joins |= moves
    joins |= {c for c in steps if ord(ucd.normalize("NFKD", chr(c))[0]) in joins}
    text = runs("kCombiningRuns", combining) + table("Decomposition kDecompositions", rows)
    text += f"constexpr char32_t kDecomposed[] = {{\n{textwrap.fill(', '.join(map(str, pool)), 120)}\n}};\n"
    text += table("Composition kCompositions", sorted(pairs))
    return text, [codes | moves | (joins if form[-1] == "C" else set()) for form, codes in changed.items()]


def grapheme_breaks(ucd: Any) -> list[int]:
    values = [0] * len(ALL)
    properties = {rf"\p{{GCB={name}}}": i + 1 for i, name in enumerate(BREAKS)}
    properties |= {r"\p{Extended_Pictographic}": 14, r"\p{InCB=Consonant}": 15}
    properties |= {r"\p{InCB=Extend}": 16, r"\p{InCB=Linker}": 32}
    for pattern, value in properties.items():
        for code in having(pattern):
            if ucd.category(chr(code)) != "Cn" or value in (3, 14):
                values[code] |= value
    return values


def main(ages: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        ucd16, ucd17, ucd18 = (database(version, folder) for version in ("16.0.0", "17.0.0", "18.0.0"))
    categories = [ucd16.category(c) for c in ALL]
    category_numbers = [CATEGORIES.index(category) // 2 for category in categories]
    in_8 = {c: CATEGORY_IN_8.get(c, categories[c]) for c in assigned_by(8, ages)}
    in_9 = {c: CATEGORY_IN_9.get(c, categories[c]) for c in assigned_by(9, ages)}
    upper, lower = case_maps(ucd18)
    forms, unstable = normalization(ucd17)
    flag_sets = [
        *unstable,
        {c for c in having(r"\w") if categories[c] != "Cn"},
        {ord(c) for c in ALL if ucd18.category(c)[0] == "N"},
        {c for c, category in in_8.items() if category in ("Cc", "Cf", "Co")},
        {c for c, category in in_8.items() if category == "Mn"},
        {c for c, category in in_9.items() if category[0] == "M"},
        having(r"\p{Cased}"),
        having(r"\p{Case_Ignorable}"),
        upper.keys(),
        lower.keys(),
    ]
    flags = [0] * len(ALL)
    for bit, codes in enumerate(flag_sets):
        for code in codes:
            flags[code] |= 1 << bit
    parts = ["// Generated by tools/unicode_tables.py from the Unicode Character Database. Do not edit.\n"]
    parts += [runs("kCategoryRuns", category_numbers), runs("kFlagRuns", flags)]
    parts.append(runs("kGraphemeRuns", grapheme_breaks(ucd17)))
    for name, mapping in (("kUpper", upper), ("kLower", lower)):
        rows = ((code, *map(ord, text.ljust(3, "\0"))) for code, text in sorted(mapping.items()))
        parts.append(table(f"CaseMapping {name}", rows))
    OUTPUT.write_text("".join([*parts, forms]), encoding="ascii")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
