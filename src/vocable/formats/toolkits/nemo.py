"""NeMo's archives, unpacked models and tokenizer folders. The reference is nemo-toolkit 3.0.

`blank_id` is one past the last token; a multi-blank model has none. Decoding drops a space before the vocabulary's
punctuation, as NeMo's inference does. A character model drops unknown characters, capitals too. An aggregate
decodes all its languages, and encodes the one that `language` names. With `strip_lang_tags`, language tags decode
to nothing, and a run of spaces becomes one.

NeMo's `vocab.txt` is a rewrite of the pieces whose lines are not the ids. The `tokenizer.model` beside it is used
in its place. Alone, it is turned back into pieces, if it lists `<unk>`. If not, it does not say how many tokens
were left out, and is refused; `approximate=True` takes `<unk>` for the only one.
"""

import posixpath
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from vocable import limits, patterns
from vocable._util.options import option
from vocable.errors import FormatError, MissingFileError, UnsupportedError, UsageError, VocableError, shown
from vocable.formats import binary
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.json_yaml import Fields, parse_yaml
from vocable.formats.messages import prefix_errors
from vocable.formats.sentencepiece import model_file
from vocable.formats.source_file import File
from vocable.formats.tables import standalone, symbols
from vocable.formats.toolkits import common
from vocable.spec import NO_ID, Case, Characters, DecodeOnly, Decoder, Spec, Split, Step, Strip, Unknown
from vocable.vocabulary import SPACE_MARK, Kind, Vocabulary

_CONFIG = "model_config.yaml"
_MODEL = "tokenizer.model"
_NO_PUNCTUATION = re.compile(rf"\[.*\]$|<.*>$|##|{SPACE_MARK}")
_LANGUAGE_TAG = r"<[a-z]{2}-[A-Z]{2}>"


def recognise(file: File) -> Match:
    """Identify an archive as a tar file, and a config by the classes or the packed files that it names."""
    is_config = file.has_line(rb" *(?:_?target_?|cls): nemo\.| +model_path: nemo:") or (
        file.name == _CONFIG and file.has_line(rb"(?:tokenizer|labels):")
    )
    return Match.CERTAIN if is_config or _is_archive(file) else Match.NO


def recognise_vocab(file: File) -> Match:
    """Identify a tokenizer folder by its vocab.txt, whose ids only the model beside it has."""
    return Match.CERTAIN if standalone.is_nemo_vocab(file) and file.beside(_MODEL) else Match.NO


def _is_archive(file: File) -> bool:
    return file.head[257:262] == b"ustar" and file.syntax == "binary"


def read_file(file: File, options: LoadOptions) -> Spec:
    """Return the Spec of an archive, a model_config.yaml, or the files of a tokenizer folder.

    Raises FormatError, FileError, LimitError, UnsupportedError for a tokenizer or cleaner that vocable lacks, and
    UsageError for a `language` that does not fit.
    """
    config = Fields({}, file.where)
    if model_file.recognise(file):
        spec = common.read_model(file)
    elif standalone.is_nemo_vocab(file):
        spec = common.read_model(_find_files(file, [_MODEL])[_MODEL])
    else:
        source = _find_files(file, [_CONFIG])[_CONFIG] if _is_archive(file) else file
        config = Fields(parse_yaml(source.data, where=source.where), source.where)
        spec = (
            _read_subwords(file, config.child("tokenizer"), options)
            if config.has("tokenizer")
            else _read_labels(config, options)
        )
    if options.language is not None and _get_type(_get_section(config, "tokenizer")) != "agg":
        raise UsageError(
            f"{file.where}: {option('language')} picks a member of an aggregate tokenizer, and this is not one"
        )
    tokens = (token for token in spec.vocabulary.spelled() if not _NO_PUNCTUATION.match(token))
    marks = "".join(sorted(each for each in set("".join(tokens)) if unicodedata.category(each)[0] == "P"))
    # A multi-blank model has its blanks at other ids, so it gets no blank id here.
    decoding = _get_section(config, "decoding")
    blank = () if decoding.values.get("big_blank_durations") else (("blank", len(spec.vocabulary)),)
    family = spec.family if spec.family.startswith("NeMo") else f"NeMo {spec.family.split()[-1]}"
    spec = replace(spec, family=family, decoder=replace(spec.decoder, attach=marks), roles=(*spec.roles, *blank))
    return _drop_language_tags(spec, decoding, options) if decoding.get("strip_lang_tags", False) else spec


def _drop_language_tags(spec: Spec, decoding: Fields, options: LoadOptions) -> Spec:
    """Return `spec` with the tokens that are language tags decoded as nothing, and the space before them dropped."""
    pattern, texts = decoding.get("lang_tag_pattern", _LANGUAGE_TAG), spec.vocabulary.spelled()
    find = prefix_errors(decoding.where, lambda: patterns.regex_matcher(f"^ ?(?:{pattern})$"))
    tags = [i for i, text in enumerate(texts) if find(text.replace(SPACE_MARK, " "))]
    if not tags and (pattern != _LANGUAGE_TAG or "<" in texts):
        common.refuse("strip_lang_tags for tags that are several tokens long", options, where=decoding.where)
    # A tag leaves the spaces on its two sides next to each other, and the first is then dropped.
    attach = spec.decoder.attach + (" " if tags else "")
    decoder = replace(spec.decoder, respell=tuple((i, "") for i in tags), attach=attach, strip=True)
    return replace(spec, decoder=decoder, special=tuple(sorted({*spec.special, *tags})))


def _get_section(config: Fields, key: str) -> Fields:
    return Fields(config.get(key, {}), f"{config.where}: {key}")


def _get_type(tokenizer: Fields) -> str:
    return tokenizer.get("type", "").lower()


def _read_subwords(file: File, tokenizer: Fields, options: LoadOptions) -> Spec:
    members = {"": tokenizer}
    if _get_type(tokenizer) == "agg":
        langs = tokenizer.child("langs")
        # YAML reads Norwegian's code as false.
        members = {"no" if key is False else str(key): langs.child(key) for key in langs.values}
        if not members:
            raise FormatError(f"{langs.where}: there are no languages")
    for each in (tokenizer, *members.values()):
        if each.has("custom_tokenizer"):
            name = shown(each.child("custom_tokenizer").values.get("_target_"), 200)
            common.refuse(f"the custom_tokenizer {name}", options, where=each.where)
    for each in members.values():
        if _get_type(each) != "bpe":
            raise UnsupportedError(f"{each.where}: vocable cannot reproduce the type {shown(each.values.get('type'))}")
    names = {
        language: posixpath.basename(each.get("model_path", _MODEL).removeprefix("nemo:"))
        for language, each in members.items()
    }
    read = {name: common.read_model(part) for name, part in _find_files(file, set(names.values())).items()}
    models = {language: read[name] for language, name in names.items()}
    return _aggregate(models, options.language, file.where) if _get_type(tokenizer) == "agg" else models[""]


def _aggregate(models: Mapping[str, Spec], language: str | None, where: str) -> Spec:
    limits.check(sum(len(m.vocabulary) for m in models.values()), limits.ID_LIMIT, what="the size", where=where)
    listed = ", ".join(map(shown, models))
    if language is not None and language not in models:
        raise UsageError(f"{where}: {option('language')} must be one of {listed}, not {shown(language)}")
    tokens: list[bytes] = []
    kinds: list[int] = []
    scores: list[float] = []
    special: list[int] = []
    starts = {}
    for name, model in models.items():
        own, starts[name] = model.vocabulary, len(tokens)
        special += (len(tokens) + token_id for token_id in model.special)
        # The decoder joins the pieces as they are spelled, so a control piece shows too.
        kinds += (kind if name == language and kind != Kind.CONTROL else Kind.ADDED for kind in own.kinds)
        tokens += own.tokens
        scores += own.score_list()
    spec = Spec(
        "NeMo aggregate",
        Vocabulary.of(tokens, kinds, scores),
        (),
        DecodeOnly(
            f"{where} has a tokenizer for each language. To encode, load it with {option('language')} one of {listed}."
        ),
        decoder=Decoder(((SPACE_MARK, " "),), byte_tokens=False),
        special=tuple(special),
    )
    if language is None:
        return spec
    model = models[language]
    unknown = replace(model.unknown, id=NO_ID if model.unknown.id == NO_ID else model.unknown.id + starts[language])
    return replace(spec, steps=model.steps, segmenter=model.segmenter, unknown=unknown)


def _read_labels(config: Fields, options: LoadOptions) -> Spec:
    # After a change of vocabulary, `labels` can be stale.
    decoder = _get_section(config, "decoder")
    heads = (_get_section(config, "joint"), decoder, _get_section(decoder, "params"))
    head = next((each for each in heads if isinstance(each.values.get("vocabulary"), list)), None)
    if head is None and not config.has("labels"):
        raise FormatError(f"{config.where}: there is no 'tokenizer' and no 'labels', so this model writes no text")
    labels = config.need("labels", list) if head is None else head.need("vocabulary", list)
    table = symbols.from_list(labels, where=f"{config.where}: labels")
    data = _get_section(config, "train_ds")
    steps: list[Step] = []
    if data.get("normalize_transcripts", False):
        if (parser := data.get("parser", "en")) != "base":
            common.refuse(
                f"the cleaner of the parser {shown(parser)} (normalize_transcripts)", options, where=data.where
            )
        steps += [Strip(), Case("lower")]
    if words := [label for label in labels if len(label) > 1 and " " not in label]:
        steps += [Split(" ", is_regex=False), *common.make_added_token_step(words, table, whole=True)]
    unknown, dropped = data.get("unk_index", NO_ID), data.get("blank_index", NO_ID)
    if 0 <= dropped < len(labels):
        common.refuse(f"blank_index: {dropped}, which drops a label", options, where=data.where)
    unknown = unknown if 0 <= unknown < len(labels) else NO_ID
    return Spec("NeMo char", table.vocabulary(), tuple(steps), Characters(), Unknown(unknown), special=table.special())


def _find_files(file: File, names: Collection[str]) -> dict[str, File]:
    """Return the named files, from the archive or from beside `file`."""
    if _is_archive(file):
        found = _extract_files(file, names)
    else:
        found = {name: part for name in names if (part := file.beside(name))}
    for name in sorted(set(names) - set(found)):
        if _is_archive(file):
            raise FormatError(f"{file.where}: the archive has no {shown(name, 200)}. If it is not NeMo's, unpack it.")
        raise MissingFileError(f"{file.where}: there is no {shown(name, 200)} beside it")
    return found


def _extract_files(file: File, names: Collection[str]) -> dict[str, File]:
    import tarfile

    found: dict[str, File] = {}
    with binary.open_cursor(file) as cursor:
        stream: Any = cursor
        try:
            for count, member in enumerate(tarfile.TarFile(fileobj=stream), 1):
                limits.check(count, limits.ENTRIES, what="the number of files in the archive", where=file.where)
                if (name := posixpath.basename(member.name)) in names and member.isfile():
                    found[name] = File(f"{file.where}: {name}", cursor.take(member.size))
                if len(found) == len(names):  # the weights usually follow
                    break
        except VocableError:
            raise
        except (tarfile.TarError, ValueError, LookupError, RecursionError) as error:
            raise FormatError(f"{file.where}: the archive is cut short or damaged: {error}") from None
    return found
