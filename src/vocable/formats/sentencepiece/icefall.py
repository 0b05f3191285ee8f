"""icefall's byte BPE: a SentencePiece model over letters that stand for bytes.

A model or a table is byte BPE when its pieces are all in icefall's byte letters, none breaks the rules of UTF-8,
and they hold a whole character of several bytes, or 32 different high bytes. Hausa's `ƘASA` breaks those rules.
With less evidence, `bbpe` in the name of the file or its folder makes it byte BPE, and lower-case letters or a
table of single characters make it plain text. Any other such file is refused. Byte BPE gets the recipes' steps:
upper case, spaces around CJK characters, and collapsed whitespace. A model that has learned pieces with small
letters keeps the case. `format="bbpe"` or `format="sentencepiece"` settles it either way. `<blk>` is `blank_id`,
and `<sos/eos>` is `bos_id` and `eos_id`, here and in icefall's other models and tables. An unknown piece decodes as
three spaces and broken bytes are dropped, as in icefall.

A byte BPE model with byte fallback, a denormalizer, or a character map that changes the letters cannot run on
bytes. It loads with `format="sentencepiece"`, and then takes byte letters as its text.
"""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import filterfalse, tee

from vocable import patterns
from vocable._util.options import option
from vocable.engine import compiler
from vocable.errors import FormatError, UnsupportedError, shown
from vocable.formats.messages import prefix_errors
from vocable.formats.sentencepiece import pieces
from vocable.spec import Case, PieceNormalize, SpaceAround, Spec, Squeeze, Step
from vocable.vocabulary import LITERAL_KINDS, SPACE_MARK, Column, Kind, Vocabulary, byte_letters, unspell

STEPS: tuple[Step, ...] = (Case("upper"), SpaceAround(patterns.WIDE_CJK), Squeeze())
_IDENTITY = PieceNormalize()
# A first byte with no later one, a later one after ASCII or after a whole character, or a byte that UTF-8 never has.
_NOT_UTF8 = (
    rb"[\xc2-\xf4][^\x80-\xbf]|[\0-\x7f][\x80-\xbf]|[\xc2-\xdf][\x80-\xbf]{2}|[\x80-\xbf]{4}|[\xc0\xc1\xf5-\xff]"
)
_PLAIN_ASCII = f"[!-~{SPACE_MARK}]*"  # is the same with or without byte BPE, so it is no evidence
_MANY_LETTERS = 32  # more than an alphabet has, if it has no é or any other letter of Latin-1


def is_byte_bpe(all_pieces: Iterable[str]) -> bool | None:
    """Return whether the pieces are parts of UTF-8 in icefall's letters, or None where they might be, but need not.

    Hausa, Akan and others write some of those letters too, but not in the order that UTF-8 demands.

    >>> is_byte_bpe(["<unk>", "▁ƎĽĥ"]), is_byte_bpe(["<unk>", "▁THE"]), is_byte_bpe(["▁ƘASA", "Ŋ"])
    (True, False, False)
    """
    high = []
    for piece in filterfalse(re.compile(_PLAIN_ASCII).fullmatch, all_pieces):
        if (data := unspell(piece, "icefall")) is None or (not data.isascii() and re.search(_NOT_UTF8, data)):
            return False
        if not data.isascii():
            high.append(data)
    used = {byte for data in high for byte in data if byte >= 0x80}
    if not used or min(used) >= 0xC0 or max(used) < 0xC0:  # a character needs a first byte and a later one
        return False
    if len(used) >= _MANY_LETTERS or any(not data.decode(errors="ignore").isascii() for data in high):
        return True
    return None


def decide_byte_bpe(all_pieces: Iterable[str], *, where: str) -> bool:
    """Return whether the file `where`, with these pieces, is byte BPE. Raises FormatError if nothing decides that."""
    all_pieces, first_look = tee(all_pieces)  # For most vocabularies, the first few pieces decide.
    if (found := is_byte_bpe(first_look)) is not None:
        return found
    if "bbpe" in "/".join(os.path.normpath(where).split(os.sep)[-2:]):  # bbpe.model, lang_bbpe_500/tokens.txt
        return True
    # icefall's recipes upper-case their text, and make subwords.
    units = [piece for piece in all_pieces if not re.fullmatch(r"<.+>|#[0-9]+", piece)]
    if all(len(unit) == 1 for unit in units) or re.search("[a-z]", "".join(units)):
        return False
    raise FormatError(
        f"{where}: its few accented letters may be themselves, or stand for bytes as in icefall's byte BPE. "
        f"Pass {option(format='sentencepiece')} or {option(format='bbpe')} to say which."
    )


def build(
    vocabulary: Vocabulary,
    model_type: pieces.ModelType = "unigram",
    normalizer: PieceNormalize = _IDENTITY,
    *,
    steps: tuple[Step, ...] = STEPS,
    unknown_text: str = pieces.UNKNOWN_SURFACE,
    role_pieces: Mapping[str, str] = pieces.ROLE_PIECES,
) -> Spec:
    """Return the Spec that runs `vocabulary`, in icefall's byte alphabet, after `steps` as the recipes do.

    Only the whitespace options of `normalizer` count.
    """
    spec = pieces.build(vocabulary, model_type, normalizer, role_pieces=role_pieces)
    spaces = replace(normalizer, charsmap=b"", name="identity", keep=(), escape_whitespaces=False)
    # icefall reads SentencePiece's ⁇ as a space, so with the two around it an unknown piece is three.
    unknown = unspell(unknown_text.replace("⁇", " ").replace(" ", SPACE_MARK), "icefall") or b""
    decoder = replace(spec.decoder, replace=(), broken="ignore", unknown_text=unknown.decode(errors="ignore"))
    return replace(spec, family="icefall byte BPE", steps=(*steps, spaces), decoder=decoder)


def from_letters(model: Spec, model_type: pieces.ModelType, *, where: str) -> Spec:
    """Return the byte BPE that a SentencePiece `model` over byte letters stands for.

    Raises FormatError if a piece is not in those letters, and UnsupportedError if it treats them as no bytes can be.
    """
    normalizer, vocabulary = model.steps[0], model.vocabulary
    assert isinstance(normalizer, PieceNormalize)
    changes_letters = prefix_errors(where, lambda: _changes_letters(normalizer.charsmap))
    obstacles = {
        "byte fallback": model.unknown.byte_fallback,
        "whole words for pieces": model_type == "word",
        "a denormalizer": model.decoder.denormalize is not None,
        "spaces that are not escaped": not normalizer.escape_whitespaces,
        "a character map that changes the letters": changes_letters,
    }
    for obstacle, present in obstacles.items():
        if present:
            raise UnsupportedError(
                f"{where}: a byte BPE model with {obstacle} cannot run on bytes. "
                f"With {option(format='sentencepiece')} it runs on byte letters."
            )
    tokens = []
    for token_id, piece in enumerate(vocabulary.spelled()):
        data = unspell(piece, "text" if vocabulary.kinds[token_id] in LITERAL_KINDS else "icefall")
        if data is None:
            raise FormatError(f"{where}: not byte BPE: piece {token_id}, {shown(piece)}, is not in icefall's letters")
        tokens.append(data)
    # A piece with a small letter in it was not learned from upper-cased text.
    learned = (data for data, kind in zip(tokens, vocabulary.kinds, strict=True) if kind == Kind.NORMAL and data[1:])
    is_cased = any(data != data.upper() for data in learned)
    return build(
        replace(vocabulary, tokens=Column.of(tokens), spelling="icefall"),
        model_type,
        normalizer,
        steps=tuple(step for step in STEPS if not (is_cased and isinstance(step, Case))),
        unknown_text=model.decoder.unknown_text or "",
        role_pieces={role: vocabulary.token(token_id) for role, token_id in pieces.own_roles(model).items()},
    )


def _changes_letters(charsmap: bytes) -> bool:
    letters = byte_letters("icefall").replace(SPACE_MARK, " ")
    pairs = "".join(letter + letter.join(letters) for letter in letters)
    only_map = PieceNormalize(
        charsmap, add_dummy_prefix=False, remove_extra_whitespaces=False, escape_whitespaces=False
    )
    return bool(charsmap) and compiler.normalize((only_map,), pairs) != pairs
