"""Write what check_api.cpp reads: for each sample tokenizer N.vocable, and N.cases with what Python gives.

    python tests/runtime/write_cases.py FOLDER

With ../shared, its reference cases are written too, with the ids of each toolkit's own code.
"""

import json
import re
import sys
import warnings
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "helpers"))
from model_samples import FAMILIES, HUGGING_FACE, texts
from support import SHARED

import vocable
from vocable.speech import HotwordGraph

HOTWORDS = ["the", "你好", "hello world"]


def samples():
    """Yield each tokenizer, and its (text, ids or None)."""
    for tok in [*(make() for make in FAMILIES.values()), *(vocable.load(make()) for make in HUGGING_FACE.values())]:
        yield tok, [(text, None) for text in [*texts(120), " ".join(texts(40, seed=3))]]
    for path in sorted([*SHARED.glob("data/cases/*.jsonl"), *SHARED.glob("data/toolkits/*.jsonl")]):
        header, *rows = map(json.loads, path.read_bytes().splitlines())
        language = rows[0].get("language")
        tok = vocable.load(SHARED / "data/models" / header["load"], language=language)
        yield tok, [(row["text"], row["ids"]) for row in rows if "text" in row and row.get("language") == language]


def in_hex(text):
    return text.encode().hex() or "-"


def numbers(values):
    return " ".join(map(str, [len(values), *values]))


def case(tok, graph, text, ids):
    ids = tok.encode(text) if ids is None else ids
    special, offsets = tok.encode_with_offsets(text, allow_special=True, add_special=True)
    places = [len(text[:at].encode()) for pair in offsets for at in pair]
    state, bonus = graph.start, 0.0
    for token_id in ids:
        state, earned = graph.step(state, token_id)
        bonus += earned
    decoded = tok.decode(ids), tok.decode(special, skip_special=True, spacing="natural", errors="ignore")
    fields = [in_hex(text), *map(numbers, (ids, special, places)), *map(in_hex, decoded), bonus + graph.finish(state)]
    # The C library has no dictionary.
    timed = [] if re.search("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]", decoded[0]) else special
    result = tok.transcript(timed, [n / 4 for n in range(len(timed))])
    words = in_hex("".join(f"{round(word.start * 1000)}:{word.text}|" for word in result.words))
    return " ".join(map(str, [*fields, numbers(timed), words, in_hex(result.text)]))


def main(folder):
    warnings.simplefilter("ignore", vocable.VocableWarning)
    folder.mkdir(parents=True, exist_ok=True)
    for old in [*folder.glob("*.vocable"), *folder.glob("*.cases")]:
        old.unlink()
    count = 0
    for tok, rows in samples():
        tok.export(folder / f"{count}.vocable", "runtime")
        phrases = [p for p in HOTWORDS if tok.encode_batch([p], loss=True).loss.rows == [] and tok.encode(p)]
        graph, roles = HotwordGraph(tok, phrases), [tok.blank_id, tok.eos_id, tok.unknown_id]
        token_id = max(tok.symbol_table.values())
        head = [tok.id_limit(), *(-1 if i is None else i for i in roles), token_id, in_hex(*tok.ids2tokens([token_id]))]
        lines = [" ".join(map(str, head)), numbers(list(map(in_hex, phrases))), *(case(tok, graph, *r) for r in rows)]
        (folder / f"{count}.cases").write_text("\n".join(lines) + "\n", encoding="ascii")
        count += 1
    print(f"{count} tokenizers" + ("" if SHARED.exists() else "; the reference cases are skipped, with no ../shared"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
