"""Snapshots with no tokenizer.json, read as the tokenizer classes of transformers read them.

These are read with `tokenizer_config.json`, `special_tokens_map.json` and `added_tokens.json`. The class comes from
`tokenizer_class`, or from `model_type` in `config.json`. Any other class is refused by name.

- `vocab.json`, `merges.txt`: GPT-2 and its like, RoBERTa, BART, Longformer, LED, Whisper, Qwen2.
- `vocab.txt`: BERT, DistilBERT, ELECTRA, MobileBERT, ConvBERT, SqueezeBERT, MPNet.
- A SentencePiece model: T5, mT5, XLM-R, Llama, Mistral, Gemma.
- `vocab.json` alone: wav2vec2 and its like, with `target_lang` for MMS.

The first two get the pipeline that the class's tokenizer.json has; a SentencePiece model runs as in SentencePiece.
Around special tokens, decoded text may be spaced otherwise than by the slow classes of transformers. T5's template
always adds `</s>`, even after another. wav2vec2's ids are taken as labels, not frames: decoding drops the pad token
and keeps repeats, as `group_tokens=False` does. The pad token is `blank_id`, and the word delimiter is never
special.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from vocable import patterns
from vocable.errors import FormatError, UnsupportedError, shown
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.huggingface import added, post_processors, reader, sidecars, tokenizer_classes
from vocable.formats.huggingface.settings import Settings, read_json
from vocable.formats.huggingface.tokenizer_classes import LISTED, MERGED, PIECES, ROBERTA, SPELLED
from vocable.formats.json_yaml import Fields
from vocable.formats.sentencepiece import model_file, pieces
from vocable.formats.source_file import File
from vocable.formats.tables import symbols
from vocable.spec import (
    NO_ID,
    Case,
    Characters,
    Decoder,
    MarkSpaces,
    PairTemplate,
    PieceNormalize,
    Protect,
    ProtectedToken,
    Replace,
    Spec,
    Step,
    Unknown,
)
from vocable.vocabulary import SPACE_MARK, Kind, Vocabulary

PIECE_MODELS = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model")
VOCABULARIES = ("vocab.json", "merges.txt", "vocab.txt", *PIECE_MODELS)


def recognise(file: File) -> Match:
    """Identify the main file of a snapshot, when its folder is loaded."""
    is_main = file.name in VOCABULARIES and file.name == _find_main_file(file.folder, file.siblings)
    return Match.CERTAIN if is_main else Match.NO


def read_file(file: File, options: LoadOptions) -> Spec:
    """Return the Spec of the snapshot whose main file is `file`.

    Raises UnsupportedError for a tokenizer class that vocable does not reproduce, and FormatError for a bad file.
    """
    settings = Settings(file.folder)
    if file.name == "vocab.json":
        is_merged = "merges.txt" in file.siblings and not (settings.family and settings.family in SPELLED)
        return _read_bpe(settings) if is_merged else _read_wav2vec2(settings)
    return _read_wordpiece(settings) if file.name == "vocab.txt" else _read_sentencepiece(settings, file)


def _find_main_file(folder: str, names: Sequence[str]) -> str | None:
    has_settings = "tokenizer_config.json" in names or "config.json" in names
    if "vocab.json" in names and "merges.txt" in names:
        return "vocab.json"
    if has_settings and (model := next((name for name in PIECE_MODELS if name in names), None)):
        return model
    if "vocab.txt" in names and (has_settings or "[UNK]" in _read_lines(os.path.join(folder, "vocab.txt"))):
        return "vocab.txt"
    return "vocab.json" if "vocab.json" in names else None


def _read_lines(path: str) -> list[str]:
    return symbols.table_lines(File(path).data, where=path)


def _get_defaults(settings: Settings, families: Mapping[str, Mapping[str, str]], files: str) -> Mapping[str, str]:
    if settings.family not in families:
        raise UnsupportedError(
            f"{settings.folder}: vocable cannot reproduce {shown(settings.class_name)} from {files}. "
            "Load the model's tokenizer.json, if it has one."
        )
    return families[settings.family]


def _read_added_tokens(
    settings: Settings, ids: Mapping[str, int], defaults: Mapping[str, str]
) -> dict[str, dict[str, Any]]:
    tokens = settings.added_tokens(ids, defaults)
    if defaults.get("mask") == "<mask>" and (mask := settings.role("mask", defaults)) in tokens:
        tokens[mask].setdefault("lstrip", True)  # it stands for a word, with the space before it
    return tokens


def _add_template(
    spec: Spec, settings: Settings, defaults: Mapping[str, str], before: Sequence[str], after: Sequence[str]
) -> Spec:
    """Return `spec` with its special-token ids and template. An entry is a token, or a name such as `bos`."""
    ids = {spec.vocabulary.token(token_id): token_id for token_id in spec.special}

    def id_of(entry: str) -> int:
        token = settings.role(entry, defaults) if entry.isalpha() else entry
        if token is None or token not in ids:
            raise FormatError(f"{settings.folder}: the template needs the special token {shown(token or entry)}")
        return ids[token]

    roles = tuple((role, id_of(role)) for role in reader.ROLES if settings.role(role, defaults) in ids)
    first, last = tuple(map(id_of, before)), tuple(map(id_of, after))
    pair = post_processors.usual_pair(first, last, doubled=defaults.get("cls") == "<s>")
    if settings.family == "whisper":  # both texts are in one template
        pair = PairTemplate(first, (), last, (0,) * (len(first) + 1) + (1,) * (1 + len(last)))
    elif pair and "cls" not in before:  # each text has the template of one
        pair = PairTemplate(first, last + first, last, (0,) * (len(first + last) + 1) + (1,) * (len(first + last) + 1))
    return sidecars.attach(replace(spec, before=first, after=last, pair=pair, roles=roles), settings, defaults)


def _read_bos_and_eos(settings: Settings, *, bos: bool) -> tuple[list[str], list[str]]:
    return ["bos"] * settings.options.get("add_bos_token", bos), ["eos"] * settings.options.get("add_eos_token", False)


def _read_bpe(settings: Settings) -> Spec:
    defaults = _get_defaults(settings, MERGED, "vocab.json and merges.txt")
    vocab = read_json(settings.folder, "vocab.json")
    ids = symbols.from_mapping(vocab.values, where=vocab.where).ids
    if any(token.endswith("</w>") for token in ids) and "Ġ" not in ids:
        raise UnsupportedError(f"{vocab.where}: its words end in </w>, and nothing says how text is split into them")
    merges_file = os.path.join(settings.folder, "merges.txt")
    merges = [line.strip(" \t") for line in _read_lines(merges_file)]
    byte_level = {"type": "ByteLevel", "add_prefix_space": settings.options.get("add_prefix_space", False)}
    document: dict[str, Any] = {
        "added_tokens": list(_read_added_tokens(settings, ids, defaults).values()),
        "pre_tokenizer": byte_level,
        "model": {"type": "BPE", "vocab": vocab.values, "merges": merges},
    }
    before, after = (["cls"], ["sep"]) if defaults is ROBERTA else _read_bos_and_eos(settings, bos=False)
    if defaults is ROBERTA:
        document["post_processor"] = byte_level | {"trim_offsets": settings.options.get("trim_offsets", True)}
    if settings.family == "qwen2":
        split = {"type": "Split", "pattern": {"Regex": patterns.QWEN}}
        document["normalizer"] = {"type": "NFC"}
        document["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [split, byte_level | {"use_regex": False}]}
    elif settings.family == "whisper":
        for option in ("language", "task", "predict_timestamps"):
            if settings.options.values.get(option):
                raise UnsupportedError(f"{settings.options.where}: vocable builds no template from {option!r}")
        before, after = ["<|startoftranscript|>", "<|notimestamps|>"], ["eos"]
    spec = reader.from_json(document, where=settings.folder, ids_as_declared=True, merges_file=merges_file)
    return tokenizer_classes.with_timestamps(
        _add_template(spec, settings, defaults, before, after), where=settings.folder
    )


def _read_wordpiece(settings: Settings) -> Spec:
    defaults, options = _get_defaults(settings, LISTED, "vocab.txt"), settings.options
    if options.values.get("never_split") or not options.get("do_basic_tokenize", True):
        raise UnsupportedError(
            f"{options.where}: vocable cannot reproduce never_split, or do_basic_tokenize turned off"
        )
    path = os.path.join(settings.folder, "vocab.txt")
    ids = {token: token_id for token_id, token in enumerate(_read_lines(path))}
    document = {
        "added_tokens": list(_read_added_tokens(settings, ids, defaults).values()),
        "normalizer": {
            "type": "BertNormalizer",
            "handle_chinese_chars": options.get("tokenize_chinese_chars", True),
            "strip_accents": options.values.get("strip_accents"),
            "lowercase": options.get("do_lower_case", True),
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "decoder": {"type": "WordPiece"},
        "model": {
            "type": "WordPiece",
            "vocab": ids,
            "unk_token": settings.role("unk", defaults),
            "max_input_chars_per_word": 100,
        },
    }
    return _add_template(
        reader.from_json(document, where=path, ids_as_declared=True), settings, defaults, ["cls"], ["sep"]
    )


def _attach_added_tokens(spec: Spec, tokens: Mapping[str, Any], ids: Mapping[str, int], where: str) -> Spec:
    entries = [Fields(token | {"normalized": False}, f"{where}: an added token") for token in tokens.values()]
    return added.attach(spec, added.read(added.Listing.of(entries), ids, as_declared=True), (), ids, where=where)


def _read_wav2vec2(settings: Settings) -> Spec:
    """Return wav2vec2's tokenizer. Its ids are labels, so decoding keeps repeats, as `group_tokens=False` does."""
    defaults, options = _get_defaults(settings, SPELLED, "vocab.json alone"), settings.options
    vocab = read_json(settings.folder, "vocab.json")
    if options.has("target_lang"):
        vocab = vocab.child(options.need("target_lang", str))
    table = symbols.from_mapping(vocab.values, where=vocab.where)
    tokens = _read_added_tokens(settings, table.ids, defaults)
    if not settings.family and 2 * sum(len(token) > 1 and token not in tokens for token in table.ids) > len(table.ids):
        raise FormatError(f"{settings.folder}: vocab.json holds subwords, so it needs merges.txt beside it")
    for token, token_id in table.ids.items():
        if len(token) > 1:
            tokens[token] = {"content": token, "id": token_id, "lstrip": True, "rstrip": True} | tokens.get(token, {})
    delimiter = " " if (named := settings.role("word_delimiter", {"word_delimiter": "|"})) is None else named
    # transformers 5 saves it as special, and still decodes it as a space.
    if delimiter in tokens:
        tokens[delimiter]["special"] = False
    steps: tuple[Step, ...] = (Replace(" ", delimiter),)
    respell = {settings.role("pad", defaults): "", delimiter: options.get("replace_word_delimiter_char", " ")}
    if options.get("do_lower_case", False):  # the labels are in upper case, and the text is not
        steps = (Case("upper"), *steps)
        respell = {token: token.lower() for token in table.ids if token != token.lower()} | respell
    ids = {text: token["id"] for text, token in tokens.items()} | dict(table.ids)
    spec = Spec(
        "Hugging Face wav2vec2",
        table.vocabulary(),
        steps,
        Characters(),
        Unknown(ids.get(settings.role("unk", defaults) or "", NO_ID)),
        Decoder(respell=tuple((ids[token], text) for token, text in respell.items() if token in ids), strip=True),
    )
    if delimiter in ids and delimiter not in table.ids:  # it is only an added token, so it is found once it is written
        spec = replace(spec, steps=(*steps, Protect((ProtectedToken(delimiter, ids[delimiter]),))))
    spec = _add_template(_attach_added_tokens(spec, tokens, table.ids, settings.folder), settings, defaults, [], [])
    return replace(spec, roles=(*spec.roles, *(("blank", i) for role, i in spec.roles if role == "pad")))


def _read_sentencepiece(settings: Settings, file: File) -> Spec:
    defaults = _get_defaults(settings, PIECES, "a SentencePiece model")
    family, options = settings.family, settings.options
    spec = model_file.read(file.data, where=file.where, byte_bpe=False)
    if family == "xlmroberta":
        spec = _renumber_as_fairseq(spec, file.where)
    ids = {token: token_id for token_id, token in enumerate(spec.vocabulary.spelled())}
    implied = ["<mask>"] if family == "xlmroberta" else []
    if family in ("t5", "mt5"):
        count = min(options.get("extra_ids", 100), 10_000)
        implied = [f"<extra_id_{i}>" for i in reversed(range(count))]
    beyond = {text: token_id for token_id, text in enumerate((t for t in implied if t not in ids), len(ids))}
    tokens = {text: {"content": text, "id": (beyond.get(text) or ids[text]), "special": True} for text in implied}
    tokens |= _read_added_tokens(settings, ids | beyond, defaults)
    # transformers shows these tokens when it decodes, where SentencePiece hides them.
    kinds = bytearray(spec.vocabulary.kinds)
    for token_id in (ids[text] for text in tokens if text in ids):
        kinds[token_id] = Kind.ADDED if kinds[token_id] == Kind.CONTROL else kinds[token_id]
    spec = replace(
        spec,
        family=f"Hugging Face {spec.family}",
        vocabulary=replace(spec.vocabulary, kinds=bytes(kinds)),
        steps=_apply_legacy_option(spec, settings),
        decoder=replace(spec.decoder, unknown_text=None),
    )
    before, after = _read_bos_and_eos(settings, bos=family in ("llama", "mistral", "gemma"))
    if family in ("t5", "mt5", "xlmroberta"):
        before, after = ["cls"] * (family == "xlmroberta"), ["eos"]
    return _add_template(_attach_added_tokens(spec, tokens, ids, settings.folder), settings, defaults, before, after)


def _apply_legacy_option(spec: Spec, settings: Settings) -> tuple[Step, ...]:
    """Return the steps of `spec`. With `legacy` off, text after an added token gets no metaspace in front."""
    normalizer, options = spec.steps[0], settings.options
    assert isinstance(normalizer, PieceNormalize)
    if options.get("legacy", True) or not normalizer.add_dummy_prefix:
        return spec.steps
    if normalizer.remove_extra_whitespaces:
        raise UnsupportedError(f"{options.where}: vocable cannot reproduce legacy=false for this model")
    # The normalizer leaves no spaces, so the text gets its metaspace even if it starts with one.
    mark = (MarkSpaces(" ", "first"), Replace(" ", SPACE_MARK)) if options.get("add_prefix_space", True) else ()
    return (replace(normalizer, add_dummy_prefix=False), *mark, *spec.steps[1:])


def _renumber_as_fairseq(spec: Spec, where: str) -> Spec:
    """Return XLM-R's numbering: <s>, <pad>, </s>, <unk>, and then every piece one id later than in the model."""
    old, normalizer = spec.vocabulary, spec.steps[0]
    assert isinstance(normalizer, PieceNormalize)
    tokens = list(old.tokens)
    if tokens[:3] != [b"<unk>", b"<s>", b"</s>"]:
        raise FormatError(f"{where}: an XLM-R model starts with <unk>, <s> and </s>, and this one does not")
    vocabulary = Vocabulary.of(
        [b"<s>", b"<pad>", b"</s>", b"<unk>", *tokens[3:]],
        [Kind.CONTROL, Kind.CONTROL, Kind.CONTROL, Kind.UNKNOWN, *old.kinds[3:]],
        [0.0] * 4 + old.score_list()[3:],
    )
    renumbered = pieces.build(vocabulary, normalizer=normalizer)
    return replace(renumbered, family=spec.family, segmenter=spec.segmenter, steps=spec.steps)
