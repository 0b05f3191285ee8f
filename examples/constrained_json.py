"""Makes a model write valid JSON, with llguidance or xgrammar, on any vocabulary that vocable opens.

    python examples/constrained_json.py MODEL [llguidance | xgrammar]

Random scores stand in for a model's, so that only the grammar keeps the text valid.
"""

import json
import sys
from types import SimpleNamespace

import numpy as np

import vocable

PROPERTIES = {"name": {"type": "string", "pattern": "^[A-Za-z ]{1,12}$"}, "speaks": {"enum": ["English", "中文 🦦"]}}
SCHEMA = {"type": "object", "properties": PROPERTIES, "required": list(PROPERTIES), "additionalProperties": False}


def match_with_llguidance(tok):
    """Return a function that gives the next id's mask as bits, and one that takes the id."""
    import llguidance

    class Vocabulary(SimpleNamespace):
        def __call__(self, text):  # the text that the grammar forces, which goes on from what was written
            return tok.encode(text.decode() if isinstance(text, bytes) else text, continuation=True)

    pieces = tok.byte_vocabulary()
    special = [token_id for token_id, piece in enumerate(pieces) if not piece]
    vocabulary = Vocabulary(tokens=pieces, special_token_ids=special, eos_token_id=tok.eos_id, bos_token_id=tok.bos_id)
    grammar = llguidance.LLMatcher.grammar_from_json_schema(SCHEMA, defaults={"whitespace_flexible": False})
    matcher = llguidance.LLMatcher(llguidance.LLTokenizer(llguidance.TokenizerWrapper(vocabulary)), grammar)
    return lambda: np.frombuffer(matcher.compute_bitmask(), np.uint8), matcher.consume_token


def match_with_xgrammar(tok):
    """Return what `match_with_llguidance` does."""
    import xgrammar

    info = xgrammar.TokenizerInfo(tok.byte_vocabulary(), xgrammar.VocabType.RAW, stop_token_ids=[tok.eos_id])
    matcher = xgrammar.GrammarMatcher(xgrammar.GrammarCompiler(info).compile_json_schema(SCHEMA, any_whitespace=False))
    bits = xgrammar.allocate_token_bitmask(1, tok.id_limit())

    def find_allowed():
        matcher.fill_next_token_bitmask(bits)
        return bits.numpy().view(np.uint8)

    return find_allowed, matcher.accept_token


def generate(tok, library, seed=0):
    """Return an object that fits SCHEMA."""
    find_allowed, accept = {"llguidance": match_with_llguidance, "xgrammar": match_with_xgrammar}[library](tok)
    random, stream, text = np.random.default_rng(seed), tok.stream(tok.encode("JSON:")), ""
    while True:
        allowed = np.unpackbits(find_allowed(), bitorder="little")[: tok.id_limit()]
        token_id = int(np.argmax(np.where(allowed, random.random(tok.id_limit()), -np.inf)))
        if token_id == tok.eos_id:
            return json.loads(text + stream.flush())
        accept(token_id)
        text += stream.push(token_id)


if __name__ == "__main__":
    print(generate(vocable.load(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "llguidance"))
