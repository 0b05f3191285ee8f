"""A lang dir, as icefall's prepare_lang scripts write it."""

import codecs
import io
import os
import re
import warnings
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

from vocable._io import inputs
from vocable._io.atomic import write_together
from vocable._io.files import StrPath, read_output
from vocable._util.extras import require
from vocable.engine.base import BaseTokenizer
from vocable.errors import FormatError, MissingExtraError, UnsupportedError, VocableWarning, shown
from vocable.export import export
from vocable.export.folder_writer import write_tokenizer_folder
from vocable.formats.own import stored
from vocable.formats.sentencepiece.model_file import read
from vocable.formats.tables import symbols
from vocable.spec import Characters, Words
from vocable.speech.hotwords.token_forms import lost_text
from vocable.speech.lang import lexicon_fst, word_list
from vocable.speech.lang.word_list import WordSource
from vocable.speech.pronunciations import LexiconSource, Pronunciations
from vocable.speech.token_reader import Role, roles_of
from vocable.vocabulary import SPACE_MARK

_FSTS = ("L.fst", "L_disambig.fst")

# Each (word, its ids with a space between), and a Lang's `unknown` and `left_out`.
_Spelled: TypeAlias = tuple[list[tuple[str, str]], dict[str, str], dict[str, str]]


@dataclass(frozen=True)
class Lang:
    """What `write_lang` wrote.

    Attributes:
        files: The names of the files.
        entries: The number of entries in the lexicon.
        unknown: Each word with text that the vocabulary lacks, and a sentence that says which.
        left_out: Each word that is in words.txt but not in the lexicon, and why.
    """

    files: list[str]
    entries: int
    unknown: dict[str, str]
    left_out: dict[str, str]


def write_lang(
    tok: BaseTokenizer,
    words: WordSource | None,
    folder: StrPath,
    *,
    oov: str = "<UNK>",
    fst: bool | None = None,
    model: StrPath | None = None,
    lexicon: LexiconSource | None = None,
) -> Lang:
    """Write a lang dir for icefall and k2. Either all of these files are written, or none is.

    - `tokens.txt` has the tokens, then `#0` up to the highest disambiguation symbol that is used.
    - `words.txt` has `<eps>`, `!SIL`, `<SPOKEN_NOISE>`, `oov`, the sorted words, `#0`, `<s>` and `</s>`.
    - `lexicon.txt` has each word's tokens. In `lexicon_disambig.txt`, a shared spelling or a prefix ends in `#1`, `#2`
      and so on.
    - `L.fst.txt` and `L_disambig.fst.txt` are the transducers from tokens to words, as OpenFst text, with no optional
      silence. `L.fst` and `L_disambig.fst` are the same in binary, sorted by word.
    - `bpe.model` or `bbpe.model` is the SentencePiece model, where the tokenizer is one.
    - `vocable.json` is the tokenizer, so that `vocable.load` of the folder gives it back.

    As in icefall, a word with unknown text is spelled with the unknown token among subwords, and left out among
    characters. It is also left out if the unknown token has id 0, which is epsilon in an FST. An earlier tokenizer's
    files are renamed to NAME.old, and so are graphs such as L.pt, Linv.pt and HLG.pt that were made from other tables.

    Args:
        tok: The model's tokenizer, or its table of phones.
        words: A list, {word: id}, or a file of either. Given ids are kept. None takes all the words of `lexicon`.
        folder: Where to write.
        oov: The word that stands for every other word. It is not added to a table that has `#0` already.
        fst: Whether to write the binary FSTs, which need the `fst` extra. None warns if that is missing.
        model: Where `tok` was loaded from, so that a SentencePiece file is copied and not written anew.
        lexicon: A file or {word: units}. With it, each of a word's pronunciations is an entry.

    Raises:
        FileError: A file cannot be read or written.
        FormatError: The words are bad. k2 cannot read one that holds any Unicode space, and icefall erases one that is
            numbered after `#0`.
        UnsupportedError: A token holds a space, or a word needs an ordinary token that has id 0.
        UsageError: An input would be lost.
        MissingExtraError: `fst` is true, and kaldifst is not installed.

    Examples:
        >>> tok = vocable.train(["hi you"], kind="char")
        >>> write_lang(tok, ["hi", "you"], "lang", fst=False).entries
        3
    """
    fst = _can_write_fsts(fst)
    spoken = None if lexicon is None else Pronunciations(lexicon, tok.symbol_table).entries()
    table = word_list.word_ids(list(spoken) if words is None and spoken else words, oov)  # type: ignore[arg-type]
    token_lines, first_symbol = _format_tokens(tok)
    if spoken:
        entries, unknown, left_out = _pronounce_words(tok, table, spoken, oov)
    else:
        entries, unknown, left_out = _encode_words(tok, sorted(word_list.list_ordinary(table, oov)), oov)
    if oov not in table:
        entries = [entry for entry in entries if entry[0] != oov]
        left_out.pop(oov, None)
    if late := next((word for word, _ in entries if table[word] > table["#0"]), None):
        raise FormatError(
            f"the word {shown(late)} has the id {table[late]}, after that of #0, and icefall erases such ids from its "
            "graphs. Number #0 after every word. For new ids, list only the words."
        )
    plain = [ids for _, ids in entries]
    numbers = lexicon_fst.disambiguate(plain)
    marked = [f"{ids} {first_symbol + n}" if n else ids for ids, n in zip(plain, numbers, strict=True)]
    added = {f"#{n}": first_symbol + n for n in range(max(numbers) + 1)}
    if clashes := [name for name in added if tok.symbol_table.get(name, first_symbol) < first_symbol]:
        raise UnsupportedError(f"the vocabulary has the token {shown(clashes[0])}, which a lang dir needs as a symbol")
    names = {str(i): token for i, token in enumerate(tok.spec.vocabulary.spelled())}
    spelled = [" ".join([word, *map(names.__getitem__, ids.split())]) for word, ids in entries]
    word_ids = [table[word] for word, _ in entries]
    contents = {
        "tokens.txt": token_lines + _format_table(added),
        "words.txt": _format_table(table),
        "lexicon.txt": "\n".join([*spelled, ""]).encode(),
        "lexicon_disambig.txt": "".join(
            f"{line} #{n}\n" if n else f"{line}\n" for line, n in zip(spelled, numbers, strict=True)
        ).encode(),
        "L.fst.txt": lexicon_fst.as_text(plain, word_ids),
        "L_disambig.fst.txt": lexicon_fst.as_text(marked, word_ids, (first_symbol, table["#0"])),
    }
    if fst:
        contents |= {name: lexicon_fst.as_binary(contents[f"{name}.txt"]) for name in _FSTS}
    contents |= _export_models(tok, folder, model)
    sources = [given for given in (words, lexicon) if isinstance(given, str | os.PathLike)]
    if model is not None and os.path.realpath(model) == os.path.realpath(folder):
        # A file that loading did not use may be newer than the one that it did.
        sources += [os.path.join(folder, name) for name in ("bpe.model", "bbpe.model")]
    with inputs.protect(sources), write_together():
        _release_tables(folder, contents)
        write_tokenizer_folder(folder, contents, tok.spec)
    return Lang(list(contents), len(entries), unknown, left_out)


def _can_write_fsts(wanted: bool | None) -> bool:
    if wanted is False:
        return False
    try:
        require("kaldifst", extra="fst", purpose="Writing L.fst and L_disambig.fst")
    except MissingExtraError as error:
        if wanted:
            raise
        warnings.warn(f"only the text FSTs are written. {error}", VocableWarning, stacklevel=3)
        return False
    return True


def _format_tokens(tok: BaseTokenizer) -> tuple[bytes, int]:
    """Return the vocabulary's lines of tokens.txt, and the id of `#0`."""
    vocabulary = tok.spec.vocabulary
    size = len(symbols.Table.of(vocabulary.spelled()).without_fst_symbols().tokens)
    if spaced := next(filter(re.compile(r"\s").search, tok.symbol_table), None):
        raise UnsupportedError(f"k2 cannot read a tokens.txt in which a token holds a space, as {shown(spaced)} does")
    lines = symbols.write(vocabulary).split(b"\n")[:-1]
    return b"".join(line + b"\n" for line in lines if int(line.rpartition(b" ")[2]) < size), size


def _encode_words(tok: BaseTokenizer, words: list[str], oov: str) -> _Spelled:
    batch = tok.encode_batch(words, loss=True)
    assert batch.loss is not None
    lexicon = dict(zip(words, batch.to_lines().decode().splitlines(), strict=True))
    unknown = {words[row]: f"the vocabulary lacks {lost_text(tok, words[row])}" for row in batch.loss.rows}
    has_subwords = not isinstance(tok.spec.segmenter, Characters | Words)
    left_out = {} if has_subwords and tok.unknown_id else dict(unknown)
    if tok.unknown_id is None:
        left_out[oov] = "the vocabulary has no unknown token"
    else:
        mark = tok.symbol_table.get(SPACE_MARK) if has_subwords else None
        lexicon[oov] = str(tok.unknown_id) if mark is None else f"{mark} {tok.unknown_id}"
    for word, ids in lexicon.items():
        if word not in left_out and (not ids or " 0 " in f" {ids} "):
            left_out[word] = _explain_epsilon(tok, word) if ids else "nothing is left of it after normalizing"
    for word in left_out:
        lexicon.pop(word, None)
    if lexicon.keys() <= {oov}:
        raise FormatError(f"the tokenizer can spell none of the words. {shown(words[0])}: {left_out[words[0]]}")
    return list(lexicon.items()), unknown, left_out


def _explain_epsilon(tok: BaseTokenizer, word: str) -> str:
    """Return why a word with the token of id 0 is left out. Raises UnsupportedError if that token is ordinary text."""
    if tok.unknown_id != 0 and roles_of(tok)[0] is Role.TEXT:
        raise UnsupportedError(
            f"{shown(word)} needs {shown(tok.ids2tokens([0])[0])}, the token with id 0, which an FST reads as nothing. "
            "A lang dir needs a vocabulary that has the blank there, as icefall's preset trains it."
        )
    return "it needs the token with id 0, which an FST reads as nothing"


def _pronounce_words(
    tok: BaseTokenizer, words: Collection[str], spoken: Mapping[str, Iterable[tuple[str, ...]]], oov: str
) -> _Spelled:
    table, entries = tok.symbol_table, []
    ordinary = sorted(word_list.list_ordinary(words, oov))
    left_out = {word: "the lexicon lacks it" for word in [*ordinary, oov] if word not in spoken}
    for word in [*ordinary, *(word for word in dict.fromkeys([*word_list.FIRST[1:], oov]) if word in words)]:
        for units in spoken.get(word, ()):
            if missing := [unit for unit in units if unit not in table]:
                left_out[word] = f"the vocabulary lacks the lexicon's {shown(missing[0])}"
            elif any(table[unit] == 0 for unit in units):
                left_out[word] = _explain_epsilon(tok, word)
            else:
                entries.append((word, " ".join(str(table[unit]) for unit in units)))
    if oov not in spoken and tok.unknown_id:
        entries.append((oov, str(tok.unknown_id)))
        del left_out[oov]
    if set(ordinary) <= left_out.keys():
        raise FormatError(f"none of the words can be pronounced. {shown(ordinary[0])}: {left_out[ordinary[0]]}")
    return [entry for entry in entries if entry[0] not in left_out], {}, left_out


def _export_models(tok: BaseTokenizer, folder: StrPath, source: StrPath | None) -> dict[str, bytes]:
    """Return the tokenizer in vocable's format, and in SentencePiece's under the name that recipes look for."""
    files = {"vocable.json": stored.write(tok.spec)}
    if isinstance(tok.spec.segmenter, Characters | Words):
        return files
    name, exported = "bbpe.model" if tok.spec.vocabulary.spelling == "icefall" else "bpe.model", io.BytesIO()
    with suppress(UnsupportedError), warnings.catch_warnings():
        warnings.simplefilter("ignore", VocableWarning)  # it warns of case, which the recipes change themselves
        export(tok, exported, "sentencepiece")
        files[name] = _prefer_original(exported.getvalue(), [source, os.path.join(folder, name)])
    return files


def _prefer_original(exported: bytes, paths: list[StrPath | None]) -> bytes:
    """Return the first file that is the same model, and so has the training settings too; or else `exported`."""
    for path in paths:
        with suppress(OSError, ValueError):
            data = read_output(path) if path else b""
            if data and read(data, where="") == read(exported, where=""):
                return data
    return exported


def _format_table(ids: dict[str, int]) -> bytes:
    return "".join([f"{symbol} {symbol_id}\n" for symbol, symbol_id in ids.items()]).encode()


def _release_tables(folder: StrPath, contents: dict[str, bytes]) -> None:
    """Let a symbol table that was read be replaced by one with all its entries, other than #0, #1 and so on."""
    for name in ("tokens.txt", "words.txt"):
        path = os.path.join(folder, name)
        lost = _parse_entries(read_output(path)) - _parse_entries(contents[name])
        if all(re.fullmatch(rb"#[0-9]+ [0-9]+", entry) for entry in lost):
            inputs.release(path)


def _parse_entries(table: bytes) -> set[bytes]:
    return {b" ".join(line.split()) for line in table.removeprefix(codecs.BOM_UTF8).splitlines()} - {b""}
