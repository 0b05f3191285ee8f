"""FunASR's model folders and token lists. The reference is funasr 1.4.

The token list, `seg_dict` or SentencePiece model is the one that `configuration.json` names, or else the one beside
`config.yaml`. Without a `seg_dict`, each character is a token and spaces are dropped. Decoding is that of
Paraformer's inference, which joins `u s a` to `USA`. SenseVoice's tags are left in the text.
"""

import os
import re
from dataclasses import replace

from vocable.errors import FormatError, MissingFileError, UnsupportedError, shown
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.json_yaml import Fields, expect, parse_yaml
from vocable.formats.source_file import File
from vocable.formats.tables import symbols
from vocable.formats.tables.symbols import Table
from vocable.formats.toolkits import common
from vocable.spec import Case, Characters, DecodeOnly, Decoder, Replace, Spec, Split, Strip, Unknown, Words
from vocable.vocabulary import Column, Kind

NEEDS = ("configuration.json", "tokens.json", "tokens.txt", "seg_dict", "*.model")
_SPELLED_OUT = ((0x30, 0x39), (0x41, 0x5A), (0x61, 0x7A), (0x4E00, 0x9FA5))


def recognise(file: File) -> Match:
    """Identify a config by its tokenizer, which is the name of a class, unlike WeNet's."""
    is_config = file.has_line(rb"tokenizer: *[\"']?[A-Z]\w*Tokenizer")
    return Match.CERTAIN if is_config else Match.NO


def recognise_tokens(file: File) -> Match:
    """Identify a tokens.json by its first three tokens, and a tokens.txt by the config beside it too."""
    is_list = re.match(rb'\[\s*"<blank>",\s*"<s>",\s*"<\\?/s>"', file.text_head) or (
        re.match(rb"<blank>\s+<s>\s+</s>", file.text_head) and _find_own_config(file)
    )
    return Match.CERTAIN if is_list else Match.NO


def _find_own_config(file: File) -> File | None:
    config = file.beside("config.yaml") if file.name in ("tokens.json", "tokens.txt") else None
    return config if config and recognise(config) else None


def read_file(file: File, options: LoadOptions) -> Spec:
    """Return the Spec of a config.yaml, or of a token list with any seg_dict beside it.

    Raises FormatError, FileError for a missing file, or UnsupportedError for another tokenizer.
    """
    if not recognise(file):
        return _read_from_list(file, options)
    config = Fields(parse_yaml(file.data, where=file.where), file.where)
    conf = Fields(config.get("tokenizer_conf", {}), f"{file.where}: tokenizer_conf")
    kind = config.need("tokenizer", str)
    if kind == "SentencepiecesTokenizer":
        model = common.read_model(_require(file, conf, "bpemodel", "bpe.model"))
        return replace(model, family=f"FunASR {model.family.split()[-1]}", roles=(*model.roles, ("blank", 0)))
    if kind != "CharTokenizer":
        raise UnsupportedError(f"{file.where}: vocable cannot reproduce the tokenizer {shown(kind)}")
    if isinstance(conf.values.get("token_list"), list):
        table = symbols.from_list(conf.values["token_list"], where=f"{conf.where}: token_list")
    else:
        table = _read_table(_require(file, conf, "token_list", "tokens.json", "tokens.txt"))
    seg_dict = _find(file, conf, "seg_dict_file") or _find(file, conf, "seg_dict", "seg_dict")
    spec = _build(table, seg_dict, conf.get("unk_symbol", "<unk>"), file.where)
    if seg_dict is not None or not conf.has("non_linguistic_symbols"):
        return spec
    if isinstance(conf.values["non_linguistic_symbols"], list):
        whole = [expect(each, str, where=conf.where) for each in conf.values["non_linguistic_symbols"]]
    else:
        listed = _require(file, conf, "non_linguistic_symbols")
        whole = [line.rstrip() for line in symbols.table_lines(listed.data, where=listed.where)]
    if conf.get("remove_non_linguistic_symbols", False):
        common.refuse("remove_non_linguistic_symbols", options, where=conf.where)
    return replace(spec, steps=(*common.make_added_token_step(whole, table), *spec.steps))


def _read_from_list(file: File, options: LoadOptions) -> Spec:
    if config := _find_own_config(file):
        return read_file(config, options)
    table, seg_dict = _read_table(file), file.beside("seg_dict")
    spec = _build(table, seg_dict, "<unk>", file.where)
    if seg_dict is None and not options.approximate and any(token.endswith("@@") for token in table.ids):
        reason = f"{file.where} lists subwords, so it needs the model's seg_dict beside it to encode"
        return replace(spec, steps=(), segmenter=DecodeOnly(reason))
    return spec


def _read_table(file: File) -> Table:
    if file.syntax == "json":
        return symbols.from_list(expect(file.json, list, where=file.where), where=file.where)
    return symbols.parse(file.data, where=file.where)


def _build(table: Table, seg_dict: File | None, unknown: str, where: str) -> Spec:
    spec = Spec(
        "FunASR char",
        table.vocabulary(kinds={"<blank>": Kind.CONTROL}),
        (Replace(" ", ""),),
        Characters(),
        Unknown(common.unknown_id(table, unknown, where=where)),
        Decoder(paraformer=True, funasr=True),
        special=table.special([unknown]),
        roles=(("blank", 0), *table.roles(bos="<s>", eos="</s>")),
    )
    if seg_dict is None:
        return spec
    rows = filter(None, map(str.split, symbols.table_lines(seg_dict.data, where=seg_dict.where)))
    entries = {word.encode(): " ".join(pieces).encode() for word, *pieces in rows}
    if not entries:
        raise FormatError(f"{seg_dict.where}: the file is empty")
    return replace(
        spec,
        family="FunASR Paraformer",
        steps=(Strip(), Case("lower"), Split(" ", "fields", is_regex=False)),
        segmenter=Words(Column.of(list(entries)), Column.of(list(entries.values())), _SPELLED_OUT),
    )


def _find(config: File, conf: Fields, key: str, *usual: str) -> File | None:
    """Return the file for a key: as configuration.json names it, by its usual name, or as the config names it."""
    if listing := config.beside("configuration.json"):
        metas = Fields(Fields(listing.json, listing.where).get("file_path_metas", {}), listing.where)
        named = Fields(metas.get("tokenizer_conf", {}), listing.where)
        if named.has(key) and (found := config.beside(named.need(key, str))):
            return found
    if (found := config.beside(*usual)) or not conf.has(key):
        return found
    path = conf.need(key, str)
    if found := config.beside(path, os.path.basename(path)) or (File(path) if os.path.isfile(path) else None):
        return found
    raise MissingFileError(f"{conf.where}: {key}: there is no {shown(path, 200)} beside it or in the working folder")


def _require(config: File, conf: Fields, key: str, *usual: str) -> File:
    if (found := _find(config, conf, key, *usual)) is None:
        raise MissingFileError(f"{config.where}: there is no {' or '.join(usual)} beside it")
    return found
