"""ESPnet's training configs and token lists. The reference is espnet 202511.

The types `bpe`, `char` and `word` are read. Ids are positions in `token_list`, not the model's own. Nothing is
stripped, and decoding drops id 0. `non_linguistic_symbols` are found anywhere in the text, the longest first, where
ESPnet has no fixed order. A path is tried from the config's folder, the two folders above it, the working folder,
and as a bare name beside the config. A `tokens.txt` needs no config if it lists characters, or has `bpe.model`
beside it. Its symbols, such as `<NOISE>`, are then kept whole, and a line with a space stands in for `<space>`.
`bos_id` and `eos_id` are those of `sym_sos` and `sym_eos`, or of the task's usual symbols, or else the last id.
"""

import os
import re
from collections.abc import Iterable
from dataclasses import replace

from vocable import limits, patterns
from vocable.errors import FormatError, MissingFileError, UnsupportedError, shown
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.json_yaml import Fields, expect, parse_yaml
from vocable.formats.source_file import File
from vocable.formats.tables import standalone, symbols
from vocable.formats.tables.symbols import Table
from vocable.formats.toolkits import common
from vocable.spec import Characters, Decoder, Spec, Split, Unknown, Words
from vocable.vocabulary import SPACE_MARK

_TRAIN_CONFIG = r"(?:asr_|s2t_)?train_config"
_OWN_SYMBOLS = ("<space>", *symbols.SPECIAL)


def recognise(file: File) -> Match:
    """Identify a config by its list of tokens, and a packed model's meta.yaml by the config that it names."""
    return Match.CERTAIN if file.has_line(rb"token_list:") or _is_meta(file) else Match.NO


def recognise_tokens(file: File) -> Match:
    """Identify a bare list by ESPnet's own symbols, if it is of characters or has its model beside it."""
    if not re.match(rb"<blank>\s*\n<unk>\s*\n", file.text_head) or not file.has_line(rb"<(?:space|sos/eos|sos)>"):
        return Match.NO
    tokens = file.start_of_text(limits.YAML_BYTES).decode(errors="ignore").split()
    has_model = SPACE_MARK in "".join(tokens) and file.beside("bpe.model")
    return Match.CERTAIN if has_model or _are_characters(tokens) else Match.NO


def _are_characters(tokens: Iterable[str]) -> bool:
    return all((len(token) == 1 and token != SPACE_MARK) or re.fullmatch(r"<.+>|\[.+\]", token) for token in tokens)


def _is_meta(file: File) -> bool:
    return file.has_line(rb"yaml_files:") and file.has_line(rb" +%s:" % _TRAIN_CONFIG.encode())


def read_file(file: File, options: LoadOptions) -> Spec:
    """Return the Spec of a config, a meta.yaml or a token list.

    Raises FormatError, FileError for a file that the config names, or UnsupportedError for a cleaner or a phonemizer.
    """
    if _is_meta(file):
        named = Fields(parse_yaml(file.data, where=file.where), file.where).child("yaml_files")
        file = _find(
            file, named, next((k for k in named.values if re.fullmatch(_TRAIN_CONFIG, str(k))), "train_config")
        )
    if file.syntax != "yaml" and not file.has_line(rb"token_list:"):
        return _read_from_list(file, options)
    config = Fields(parse_yaml(file.data, where=file.where), file.where)
    kind = config.need("token_type", str)
    _check_steps(config, kind, options)
    if isinstance(config.values.get("token_list"), str):
        table = _read_token_list(_find(file, config, "token_list"))
    else:
        table = symbols.from_list(config.need("token_list", list), where=f"{file.where}: token_list")
    conf, model_conf = (Fields(config.get(k, {}), f"{file.where}: {k}") for k in ("preprocessor_conf", "model_conf"))
    spec = _build_base(table, conf.get("unk_symbol", "<unk>"), model_conf.get("sym_blank", "<blank>"), file.where)
    is_s2t = "<sop>" in table.ids or str(config.values.get("preprocessor")).startswith("s2t")
    usual = {"sos": "<sos>", "eos": "<eos>"} if is_s2t else {"sos": "<sos/eos>", "eos": "<sos/eos>"}
    start, end = (model_conf.get(f"sym_{key}", name) for key, name in usual.items())
    last = len(table.tokens) - 1  # which ESPnet takes for a symbol that the list lacks
    roles = dict(spec.roles) | {"bos": table.ids.get(start, last), "eos": table.ids.get(end, last)}
    spec = replace(
        spec, roles=tuple(roles.items()), special=tuple(sorted({*spec.special, *table.special([start, end])}))
    )
    if kind == "bpe":
        return _build_pieces(spec, table, _find(file, config, "bpemodel"), file.where)
    if kind == "char":
        whole = [
            expect(each, str, where=conf.where).split(":")[0] for each in conf.get("nonsplit_symbol", list[object]())
        ]
        if config.has("non_linguistic_symbols"):
            listed = _find(file, config, "non_linguistic_symbols")
            with listed.open() as stream:
                is_empty = not stream.read(16).strip()
            whole += [] if is_empty else map(str.rstrip, symbols.table_lines(listed.data, where=listed.where))
        return _build_characters(spec, table, conf.get("space_symbol", "<space>"), whole)
    # With no phonemizer, "phn" takes phonemes with whitespace between.
    delimiter = conf.get("delimiter", "") if kind == "word" else ""
    split = Split(delimiter, "fields", is_regex=False) if delimiter else Split(patterns.PYTHON_WHITESPACE, "removed")
    decoder = replace(spec.decoder, separator=delimiter or " ")
    return replace(spec, family=f"ESPnet {kind}", steps=(split,), segmenter=Words(), decoder=decoder)


def _check_steps(config: Fields, kind: str, options: LoadOptions) -> None:
    where = config.where
    if kind not in ("bpe", "char", "word", "phn"):
        raise UnsupportedError(f"{where}: vocable cannot reproduce the token_type {shown(kind)}")
    if config.values.get("cleaner"):
        common.refuse(f"the cleaner {shown(config.values['cleaner'])}", options, where=where)
    if kind == "phn":
        common.refuse(f"the token_type 'phn', with the g2p {shown(config.values.get('g2p'))}", options, where=where)
    if config.values.get("split_with_space") or config.has("seg_dict_file"):
        common.refuse("split_with_space or seg_dict_file, from an early FunASR", options, where=where)


def _read_from_list(file: File, options: LoadOptions) -> Spec:
    table = _read_token_list(file)
    spec = _build_base(table, "<unk>", "<blank>", file.where)
    if _are_characters(table.ids):
        # The list was made by cutting text, so it shows which symbols were kept whole, and what a space became.
        whole = [token for token in table.ids if len(token) > 1 and token not in _OWN_SYMBOLS]
        return _build_characters(
            spec, table, " " if " " in table.ids and "<space>" not in table.ids else "<space>", whole
        )
    if model := file.beside("bpe.model"):
        symbols.check_pairing(table, symbols.list_ordinary(common.read_model(model).vocabulary), file=file, model=model)
        return _build_pieces(spec, table, model, file.where)
    return replace(standalone.build(table, where=file.where, approximate=options.approximate), roles=spec.roles)


def _read_token_list(file: File) -> Table:
    tokens = [line[:1] + line[1:].rstrip() for line in symbols.table_lines(file.data, where=file.where)]
    while tokens and (not tokens[-1] or (tokens[-1] == " " and "<space>" in tokens)):
        tokens.pop()
    if "" in tokens:
        raise FormatError(f"{file.where}:{tokens.index('') + 1}: the line is blank. Ids go by line here, so remove it.")
    return symbols.from_list(tokens, where=file.where)


def _build_base(table: Table, unknown: str, blank: str, where: str) -> Spec:
    ends = table.roles(bos="<sos/eos>", eos="<sos/eos>") or table.roles(bos="<sos>", eos="<eos>")
    return Spec(
        "ESPnet char",
        table.vocabulary(),
        (),
        Characters(),
        Unknown(common.unknown_id(table, unknown, where=where)),
        Decoder(respell=((0, ""),)),  # inference drops id 0, whatever it is
        special=table.special([unknown, blank]),
        roles=(("blank", table.ids.get(blank, 0)), *ends),
    )


def _build_characters(spec: Spec, table: Table, space: str, whole: list[str]) -> Spec:
    spec = replace(spec, steps=common.make_added_token_step(whole, table))
    # Without the symbol a space is unknown, even where the list has a real one.
    if space not in table.ids:
        return replace(spec, steps=(*spec.steps, *common.make_added_token_step(" ", Table.of([]))))
    return standalone.with_space(spec, space, table.ids[space])


def _build_pieces(spec: Spec, table: Table, file: File, where: str) -> Spec:
    model = common.read_model(file)
    decoder = replace(model.decoder, respell=spec.decoder.respell)
    return replace(common.over_model(spec, table, model, where=where), family="ESPnet BPE", decoder=decoder)


def _find(config: File, fields: Fields, key: str) -> File:
    """Return the file that a key names: from the config's folder, the recipe's above it, or the working folder."""
    path = fields.need(key, str)
    found = config.beside(path, os.path.join("..", "..", path), os.path.join("..", path))
    found = found or (File(path) if os.path.isfile(path) else config.beside(os.path.basename(path)))
    if found is None:
        raise MissingFileError(
            f"{fields.where}: {key}: there is no {shown(path, 200)} beside the config, "
            "in the two folders above it, or in the working folder"
        )
    return found
