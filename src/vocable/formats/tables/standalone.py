"""A symbol table alone: what its units are, and so how it decodes and whether it encodes.

A table alone always decodes. It encodes if its units are characters; symbols like `<unk>`, `[NOISE]` and `!SIL` do
not count against that. The line is stripped, and a space becomes the space token, or else `▁`, `<space>` or `|`. A
`|` stays itself if the table has no `<pad>` or `[PAD]` and has most other ASCII signs too, or some of them among
mostly Chinese, Japanese or Korean characters. With all of `<0x00>` to `<0xFF>`, those stand in for unknown text.

- Characters. How they join: `▁` is a space. With `approximate=True`: encodes exactly without it.
- Pieces with `▁`, or byte BPE. How they join: as SentencePiece or icefall joins them. With `approximate=True`:
  unigram, by the scores of a `.vocab` or else by rank.
- Pieces with `@@`. How they join: as Paraformer joins them. With `approximate=True`: whole words and CJK characters
  only.
- Pieces with `##`. How they join: as WordPiece joins them. With `approximate=True`: longest match.
- GPT-2's byte letters. How they join: as bytes. With `approximate=True`: BPE in the order of the ids.
- Letters, a space and pinyin syllables (F5-TTS). How they join: as they are. With `approximate=True`: a syllable
  with its tone is one token, and all else is spelled out.
- Words. How they join: with spaces. With `approximate=True`: whole words.
"""

import math
import re
import unicodedata
from dataclasses import replace

from vocable import patterns
from vocable._util.options import option
from vocable.errors import FormatError
from vocable.formats import role_names
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.sentencepiece import icefall, model_file
from vocable.formats.sentencepiece.byte_letters import decide_byte_bpe
from vocable.formats.source_file import File
from vocable.formats.tables import symbols, tiktoken
from vocable.formats.tables.symbols import Table
from vocable.spec import (
    NO_ID,
    Bpe,
    Characters,
    DecodeOnly,
    Decoder,
    PieceNormalize,
    Protect,
    ProtectCharacters,
    ProtectedToken,
    Replace,
    Spec,
    Split,
    Step,
    Strip,
    Unigram,
    Unknown,
    WordPiece,
    Words,
)
from vocable.vocabulary import BYTE_TOKENS, SPACE_MARK, Kind, unspell

_UNKNOWN = ("<unk>", "<UNK>", "[UNK]")
_NO_UNIT = re.compile(r"<.+>|\[.+\]|\{.+\}|#[0-9]+|!SIL")
_ICEFALL = ["<blk>", "<sos/eos>", "<unk>"]  # how its prepare_char.py starts a table
_BYTE_KINDS = dict.fromkeys(BYTE_TOKENS, Kind.BYTE)
_AT_WHITESPACE = Split(patterns.PYTHON_WHITESPACE, "removed")
_SIGNS = "#$%&*+/<=>@\\^~"
_TONED = re.compile(r"[a-zü]+[1-5]")  # a pinyin syllable


def recognise(file: File) -> Match:
    """Any lines of text may be a table, and so may JSON: an object of ids, or a list. Nothing marks one for certain."""
    if file.syntax == "lines":
        is_table = not file.text_head.startswith(b"#version: 0.2") and not tiktoken.recognise(file)
    elif file.syntax == "json" and isinstance(file.json, list):
        is_table = all(isinstance(token, str) for token in file.json)
    else:
        is_table = bool(file.keys) and all(type(token_id) is int for token_id in file.keys.values())
    return Match.POSSIBLE if is_table else Match.NO


def read_file(file: File, options: LoadOptions) -> Spec:
    """Return the Spec of a table that is loaded alone. Raises FormatError or LimitError."""
    # Lines of symbols can look like JSON, and then `format=` says that they are not.
    is_lines = options.format in ("table", "vocab") and not file.name.endswith(".json")
    table = symbols.parse(file.data, where=file.where) if is_lines else symbols.read(file)
    if is_nemo_vocab(file):
        table = _restore_nemo_pieces(table, file.where, approximate=options.approximate)
    byte_bpe = model_file.BYTE_BPE.get(options.format or "")
    return build(table, where=file.where, byte_bpe=byte_bpe, approximate=options.approximate)


def is_nemo_vocab(file: File) -> bool:
    """Return whether this is NeMo's vocab.txt: SentencePiece's pieces, rewritten with `##`, but for a lone `▁`."""
    has_both = file.has_line(SPACE_MARK.encode() + rb"\r?(\n|\Z)") and file.has_line(rb"##[^#\s]")
    return has_both and not file.has_line(rb"\[UNK\]|" + SPACE_MARK.encode() + rb"\S")


def _restore_nemo_pieces(table: Table, where: str, *, approximate: bool) -> Table:
    def piece(token: str) -> str:
        if token.startswith("##") and len(token) > 2:
            return token[2:]
        return token if token == SPACE_MARK or _NO_UNIT.fullmatch(token) else SPACE_MARK + token

    pieces = [piece(token or "") for token in table.tokens]
    if "<unk>" in pieces:
        return Table.of(pieces)
    if not approximate:
        raise FormatError(
            f"{where}: NeMo leaves <unk> and any <s>, </s> and <pad> out of its vocab.txt, so the lines are not the "
            f"ids. Load the .nemo file or its tokenizer.model. If the model has only <unk>, "
            f"pass {option(approximate=True)}."
        )
    return Table.of(["<unk>", *pieces])


def build(table: Table, *, where: str, byte_bpe: bool | None = None, approximate: bool = False) -> Spec:
    """Return the Spec of a table that has no model beside it.

    It encodes if the units are characters, and otherwise only with `approximate`.
    `byte_bpe` settles whether the symbols are in icefall's byte letters.
    """
    table = table.without_fst_symbols()
    units = [token for token in table.ids if not _NO_UNIT.fullmatch(token)]
    longer = [unit for unit in units if len(unit) > 1]
    if decide_byte_bpe(table.ids, where=where) if byte_bpe is None else byte_bpe:
        spec = _build_byte_pieces(table)
    elif not longer:
        if list(table.tokens[:3]) == _ICEFALL and not table.ids.keys() & {" ", SPACE_MARK, "<space>"}:
            return characters(table, space="")
        return characters(table, space=_find_space_symbol(table, units))
    else:
        spec = _build_subwords(table, units, longer)
    if approximate:
        return replace(spec, family=f"{spec.family}, approximate")
    reason = (
        f"{where} lists subwords or words, so it decodes but does not say how text is cut. Load the model file that "
        f"it was made from, or its folder or config. Or pass {option(approximate=True)}, "
        "for ids that may differ from the model's."
    )
    unguessed = spec.vocabulary if table.scores else replace(spec.vocabulary, scores=b"")
    return replace(spec, steps=(), segmenter=DecodeOnly(reason), vocabulary=unguessed)


def _find_space_symbol(table: Table, units: list[str]) -> str | None:
    """Return the symbol that stands for a space in a table that has neither a space nor `▁`."""
    if " " in table.ids or SPACE_MARK in table.ids:
        return None
    if named := next((name for name in ("<space>", "<SPACE>") if name in table.ids), None):
        return named
    if "|" not in table.ids:
        return None
    # A bar is itself in a table that has most other signs too, or some of them and a script that needs no spaces.
    signs = sum(sign in table.ids for sign in _SIGNS)
    is_unspaced = 2 * sum(unicodedata.east_asian_width(unit) == "W" for unit in units if unit) > len(units)
    is_sign = 2 * signs > len(_SIGNS) or (signs and is_unspaced)
    return "|" if "<pad>" in table.ids or "[PAD]" in table.ids or not is_sign else None  # those two mark wav2vec2's


def characters(table: Table, *, unk: str | None = None, steps: tuple[Step, ...] = (), space: str | None = None) -> Spec:
    """Return the Spec of a table of characters, with `steps` run first.

    A space is `space`, the table's own space, or else `▁`. If `space` is empty, all whitespace is dropped, as in
    icefall. With all 256 byte tokens, they stand in for unknown text.
    """
    spec = _build_plain(table, "character table", unk)
    if space == "":
        return replace(spec, steps=(*steps, Replace(patterns.PYTHON_WHITESPACE, "", is_regex=True)))
    if space is not None:
        return with_space(replace(spec, steps=(*steps, Strip())), space, table.ids[space])
    mark: tuple[Step, ...] = () if " " in table.ids else (Replace(" ", SPACE_MARK),)
    decoder = replace(spec.decoder, replace=((SPACE_MARK, " "),), lead="marks") if mark else spec.decoder
    return replace(spec, steps=(*steps, Strip(), *mark), decoder=decoder)


def with_space(spec: Spec, symbol: str, token_id: int) -> Spec:
    """Return `spec` with one more step, which makes each space this symbol, and with the symbol decoded as a space."""
    step = Replace(" ", symbol) if len(symbol) == 1 else Protect((ProtectedToken(" ", token_id),))
    decoder = replace(spec.decoder, respell=(*spec.decoder.respell, (token_id, " ")))
    return replace(spec, steps=(*spec.steps, step), decoder=decoder)


def _build_plain(table: Table, family: str, unk: str | None = None) -> Spec:
    unknown = next((table.ids[name] for name in ((unk,) if unk else _UNKNOWN) if name in table.ids), NO_ID)
    blank = {"blank": len(table.tokens)} if table.blank_follows else {}
    return Spec(
        family,
        table.vocabulary(kinds=_BYTE_KINDS),
        (),
        Characters(),
        Unknown(unknown, byte_fallback=all(token in table.ids for token in BYTE_TOKENS)),
        Decoder(broken="each"),
        special=table.special([table.tokens[unknown]] if unknown != NO_ID else []),
        roles=tuple((blank | role_names.by_name(table.ids)).items()),
    )


def _build_subwords(table: Table, units: list[str], longer: list[str]) -> Spec:
    spec = _build_plain(table, "subword table")
    if any(SPACE_MARK in unit for unit in units):
        return replace(
            spec,
            vocabulary=_guess_scores(table).vocabulary(kinds=_BYTE_KINDS),
            steps=(PieceNormalize(),),
            segmenter=Unigram(),
            unknown=replace(spec.unknown, fuse=True),
            decoder=Decoder(((SPACE_MARK, " "),), lead="marks", broken="each"),
        )
    if any(unit.endswith("@@") for unit in longer):
        steps: tuple[Step, ...] = (ProtectCharacters(patterns.HAN), _AT_WHITESPACE)
        return replace(spec, steps=steps, segmenter=Words(), decoder=Decoder(paraformer=True))
    if any(unit.startswith("##") and unit.strip("#") for unit in longer):
        steps = (ProtectCharacters(patterns.HAN), Split(patterns.BERT, "removed", invert=True))
        return replace(spec, steps=steps, segmenter=WordPiece(), decoder=Decoder(continuation="##"))
    if "Ġ" in table.ids and all(unspell(unit, "gpt2") is not None for unit in longer):
        vocabulary = table.vocabulary("gpt2")
        return Spec("byte-level table", vocabulary, (Split(patterns.GPT2),), Bpe("ids"), special=spec.special)
    if " " in table.ids and 2 * len(toned := list(filter(_TONED.fullmatch, longer))) > len(longer):
        # As in F5-TTS, which spells other words out, and takes the space at id 0 for what it does not know.
        syllables = Protect(tuple(ProtectedToken(unit, table.ids[unit]) for unit in toned))
        unknown = Unknown(0) if spec.unknown.id == NO_ID and table.ids[" "] == 0 else spec.unknown
        return replace(spec, family="pinyin table", steps=(syllables,), unknown=unknown)
    # Words need no token for the space between them.
    if "<eps>" in table.ids or (2 * len(longer) > len(units) and " " not in table.ids):
        return replace(
            spec, family="word table", steps=(_AT_WHITESPACE,), segmenter=Words(), decoder=Decoder(separator=" ")
        )
    scored = _guess_scores(table).vocabulary(kinds=_BYTE_KINDS)
    return replace(characters(table), family="subword table", vocabulary=scored, segmenter=Unigram())


def _build_byte_pieces(table: Table) -> Spec:
    vocabulary = _guess_scores(table).vocabulary("icefall", {"<unk>": Kind.UNKNOWN})
    roles = tuple(role_names.by_name(table.ids).items())
    return replace(icefall.build(vocabulary), family="byte BPE table", special=table.special(), roles=roles)


def _guess_scores(table: Table) -> Table:
    # Trainers list pieces from the most frequent down, so Zipf's law gives a fair guess.
    return table if table.scores else replace(table, scores=[-math.log(10 * i + 10) for i in range(len(table.tokens))])
