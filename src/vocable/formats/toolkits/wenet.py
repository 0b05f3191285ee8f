"""WeNet's tokenizers, from their files or from a training config.

In `train.yaml`, each value of `tokenizer` reads these keys of `tokenizer_conf`:

- `char`, the default: `symbol_table_path`, `non_lang_syms_path`, `split_with_space`, `connect_symbol`.
- `bpe`: `bpe_path`, `symbol_table_path`, `non_lang_syms_path`.
- `paraformer`: `symbol_table_path`, `seg_dict_path`.
- `sentencepiece`: `model_path`.
- `whisper`: `is_multilingual`, `num_languages`.

A path is tried from the working folder, then from the YAML's folder, then as a bare file name beside the YAML. When
the folder itself is loaded the order is reversed, as WeNet does for a downloaded model. If two of them are
different files, there is a warning. The tokens under `special_tokens` join `special_ids`. Its `<sos>` and `<eos>`,
and `ctc_conf.ctc_blank_id`, give `bos_id`, `eos_id` and `blank_id`; without them the table's `<sos/eos>` and
`<blank>` do.
"""

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from vocable import patterns
from vocable._io.files import StrPath, read_bytes, read_lines
from vocable.errors import FormatError, MissingFileError, UnsupportedError, VocableWarning, WrongTypeError, shown
from vocable.formats import role_names
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.json_yaml import Fields, parse_yaml
from vocable.formats.source_file import File
from vocable.formats.tables import symbols
from vocable.formats.tables.symbols import Table, TableSource
from vocable.formats.toolkits import common, funasr, whisper
from vocable.spec import (
    NO_ID,
    Case,
    Characters,
    DecodeOnly,
    Decoder,
    DropBlank,
    Protect,
    ProtectCharacters,
    ProtectedToken,
    Replace,
    Spec,
    Split,
    Step,
    Strip,
    Unknown,
    Words,
)
from vocable.vocabulary import SPACE_MARK, Column, unspell

Symbols: TypeAlias = StrPath | Iterable[str] | None
AT_SPACES = Split(" ", "fields", is_regex=False)


def recognise(file: File) -> Match:
    """Identify a config by its `tokenizer_conf`. Other YAML is a possible match, so that the reader can explain."""
    if file.syntax != "yaml":
        return Match.CERTAIN if isinstance(file.keys.get("tokenizer_conf"), dict) else Match.NO
    return Match.CERTAIN if file.has_line(rb"tokenizer_conf:") and not funasr.recognise(file) else Match.POSSIBLE


def read_file(file: File, options: LoadOptions) -> Spec:
    """Return the Spec that a config file describes. Raises as `from_config` does."""
    is_json = file.syntax == "json" and options.format is None
    config = file.json if is_json else parse_yaml(file.data, where=file.where)
    return from_config(config, where=file.where, folder=file.folder, table=options.table, own_first=bool(file.siblings))


def char(
    symbol_table: TableSource | Table,
    non_lang_syms: Symbols = None,
    split_with_space: bool = False,
    connect_symbol: str = "",
    unk: str = "<unk>",
) -> Spec:
    """Return the Spec of WeNet's CharTokenizer. Raises FileError, FormatError or LimitError."""
    table = _load_table(symbol_table)
    steps: list[Step] = [Strip()]
    if non_lang_syms is not None:
        steps += [Case("upper"), Split(patterns.BRACKETS), Strip(), _make_symbol_step(non_lang_syms, table)]
    return Spec(
        "WeNet word" if split_with_space else "WeNet char",
        table.vocabulary(),
        (*steps, AT_SPACES if split_with_space else Replace(" ", SPACE_MARK)),
        Words() if split_with_space else Characters(),
        Unknown(table.ids.get(unk, NO_ID)),
        Decoder(separator=connect_symbol),
        special=table.special([unk]),
        roles=tuple(role_names.by_name(table.ids).items()),
    )


def bpe(
    bpe_model: StrPath | Spec,
    symbol_table: TableSource | Table,
    non_lang_syms: Symbols = None,
    connect_symbol: str = "",
    unk: str = "<unk>",
) -> Spec:
    """Return the Spec of WeNet's BpeTokenizer, on which `split_with_space` has no effect. Raises as `char` does."""
    table = _load_table(symbol_table)
    model = bpe_model if isinstance(bpe_model, Spec) else sentencepiece(bpe_model)
    steps: list[Step] = [Strip(), Case("upper")]
    if non_lang_syms is not None:
        steps += [Split(patterns.BRACKETS), DropBlank(), _make_symbol_step(non_lang_syms, table)]
    return Spec(
        "WeNet BPE",
        table.vocabulary(),
        (*steps, ProtectCharacters(patterns.HAN), DropBlank(), *model.steps),
        model.segmenter,
        replace(model.unknown, id=table.ids.get(unk, NO_ID)),
        Decoder(((SPACE_MARK, " "),), separator=connect_symbol.replace(SPACE_MARK, " "), strip=True),
        pieces=model.vocabulary,
        special=table.special([unk]),
        roles=tuple(role_names.by_name(table.ids).items()),
    )


def paraformer(
    symbol_table: TableSource | Table, seg_dict: StrPath | Mapping[str, str] | None = None, unk: str = "<unk>"
) -> Spec:
    """Return the Spec of WeNet's ParaformerTokenizer. Without `seg_dict` it only decodes. Raises as `char` does."""
    table = _load_table(symbol_table)
    spec = Spec(
        "Paraformer",
        table.vocabulary(),
        (ProtectCharacters(patterns.HAN), Split(patterns.PYTHON_WHITESPACE, "removed")),
        DecodeOnly("a Paraformer tokenizer needs its seg_dict to encode"),
        Unknown(table.ids.get(unk, NO_ID)),
        Decoder(paraformer=True),
        special=table.special([unk]),
        roles=tuple(role_names.by_name(table.ids).items()),
    )
    if seg_dict is None:
        return spec
    entries = seg_dict if isinstance(seg_dict, Mapping) else _read_seg_dict(seg_dict)
    words, pieces = (Column.of([text.encode() for text in _check_texts(side)]) for side in (entries, entries.values()))
    return replace(spec, segmenter=Words(words, pieces))


def sentencepiece(model_path: StrPath) -> Spec:
    """Return the Spec of a SentencePiece model as WeNet runs it, which is never as byte BPE."""
    return common.read_model(File(os.fspath(model_path)))


def from_config(
    config: object, *, where: str, folder: str = "", table: TableSource | None = None, own_first: bool = False
) -> Spec:
    """Return the Spec that a training config describes. `table` stands in for its symbol table.

    Paths are tried from the working folder, then from `folder`; or with `own_first` the other way round, as WeNet
    does for a downloaded model. Raises FormatError for a bad or missing key,
    UnsupportedError for an unknown tokenizer, and whatever reading its files raises.
    """
    whole = Fields(dict(config) if isinstance(config, Mapping) else config, where)
    if not whole.has("tokenizer_conf"):
        raise FormatError(f"{where}: a WeNet config needs 'tokenizer_conf', with the paths of the tokenizer's files")
    kind, conf = whole.get("tokenizer", "char"), whole.child("tokenizer_conf")

    def source(key: str, *, needed: bool = True, inline: type | tuple[()] = ()) -> Any:
        value = conf.values.get(key)
        if isinstance(value, inline) or (value is None and not needed):
            return value
        path = os.fspath(value) if isinstance(value, os.PathLike) else conf.need(key, str)
        return _find(path, folder, own_first, where=f"{conf.where}: {key}")

    if kind == "whisper":
        spec = whisper.read(conf.need("is_multilingual", bool), num_languages=conf.get("num_languages", 99))
        return _add_special_ids(spec, whole)
    if kind == "sentencepiece":
        return _add_special_ids(sentencepiece(source("model_path")), whole)
    if kind not in ("char", "bpe", "paraformer"):
        raise UnsupportedError(
            f"{where}: tokenizer: {shown(kind)} is not char, bpe, paraformer, whisper or sentencepiece"
        )
    units = symbols.load(source("symbol_table_path", inline=Mapping) if table is None else table)
    if kind == "paraformer":
        spec = paraformer(units, source("seg_dict_path", needed=False, inline=Mapping))
    elif kind == "bpe":
        spec = bpe(source("bpe_path"), units, source("non_lang_syms_path", needed=False, inline=list))
    else:
        listed = source("non_lang_syms_path", needed=False, inline=list)
        spec = char(units, listed, conf.get("split_with_space", False), conf.get("connect_symbol", ""))
    return _add_special_ids(replace(spec, special=units.special(conf.get("special_tokens", {}))), whole)


def _add_special_ids(spec: Spec, config: Fields) -> Spec:
    """Return `spec` with the ids that WeNet's models take from the config, where it gives them."""
    special, ctc = config.child("tokenizer_conf").get("special_tokens", dict[str, Any]()), config.values.get("ctc_conf")
    blank = ctc.get("ctc_blank_id") if isinstance(ctc, dict) else None
    given = {"bos": special.get("<sos>"), "eos": special.get("<eos>"), "blank": blank}
    valid = {role: i for role, i in given.items() if type(i) is int and 0 <= i < len(spec.vocabulary)}
    return replace(spec, roles=tuple((dict(spec.roles) | valid).items()))


def _find(path: str, folder: str, own_first: bool, *, where: str) -> str:
    # A downloaded model has its files beside a config that still names the recipe's folders.
    own = [os.path.join(folder, path), os.path.join(folder, os.path.basename(path))]
    found = [
        candidate for candidate in ((*own[::-1], path) if own_first else (path, *own)) if os.path.exists(candidate)
    ]
    for other in found[1:]:
        if os.path.isfile(found[0]) and os.path.isfile(other) and read_bytes(found[0]) != read_bytes(other):
            place = " from the working folder, as WeNet does" if found[0] == path else ""
            message = f"{where}: using {shown(found[0], 200)}{place}, not the other in {os.path.dirname(other) or '.'}"
            warnings.warn(message, VocableWarning, stacklevel=2)
            break
    if found:
        return found[0]
    places = "the working folder" + (f" or in {folder}" if folder else "")
    raise MissingFileError(f"{where}: there is no {shown(path, 200)} in {places}")


def _load_table(source: TableSource | Table) -> Table:
    return source if isinstance(source, Table) else symbols.load(source)


def _check_texts(values: Iterable[object]) -> list[str]:
    for value in values:
        if not isinstance(value, str) or unspell(value, "text") is None:
            raise WrongTypeError(f"symbols and the entries of a seg_dict must be text, not {shown(value)}")
    return list(values)  # type: ignore[arg-type]


def _make_symbol_step(source: StrPath | Iterable[str], table: Table) -> Protect:
    listed = read_symbols(source) if isinstance(source, str | os.PathLike) else _check_texts(list(source))
    tokens = (ProtectedToken(symbol, table.ids.get(symbol, NO_ID)) for symbol in dict.fromkeys(listed) if symbol)
    return Protect(tuple(tokens), whole=True)


def read_symbols(path: StrPath) -> list[str]:
    """Return the non-language symbols in a file. Raises FormatError for a line of another shape."""
    listed = [line.strip() for line in read_lines(path)]
    for number, symbol in enumerate(listed, 1):
        if symbol and not re.fullmatch(patterns.BRACKETS, symbol):
            raise FormatError(
                f"{os.fspath(path)}:{number}: {shown(symbol)} is no non-language symbol. "
                "Write it as [NOISE], <NOISE> or {NOISE}."
            )
    return [symbol for symbol in listed if symbol]


def _read_seg_dict(path: StrPath) -> dict[str, str]:
    entries = {}
    for number, line in enumerate(read_lines(path), 1):
        fields, here = line.strip().split("\t"), f"{os.fspath(path)}:{number}"
        if fields == [""]:
            continue
        if len(fields) != 2:
            raise FormatError(f"{here}: expected a word, a tab and pieces, but found {shown(line)}")
        if fields[0].split() != fields[:1]:
            raise FormatError(f"{here}: {shown(fields[0])} holds whitespace, so no word could ever match it")
        entries[fields[0]] = fields[1]
    if not entries:
        raise FormatError(f"{os.fspath(path)}: the file is empty")
    return entries
