"""A parsed tokenizer.json as a Spec."""

from dataclasses import replace
from itertools import chain

from vocable.errors import UnsupportedError, shown
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.huggingface import (
    added,
    components,
    decoders,
    json_scores,
    models,
    post_processors,
    sidecars,
    tokenizer_classes,
)
from vocable.formats.huggingface.settings import Settings
from vocable.formats.json_yaml import Fields, parse_json
from vocable.formats.source_file import File
from vocable.spec import Decoder, Spec

ROLES = ("bos", "eos", "pad")
_KNOWN_KEYS = {"version", "truncation", "padding", "added_tokens", "model", "role_to_token"}
_KNOWN_KEYS |= {"normalizer", "piece_normalizer", "pre_tokenizer", "post_processor", "decoder"}


def recognise(file: File) -> Match:
    """Identify a tokenizer.json by its "model"."""
    return Match.CERTAIN if isinstance(file.keys.get("model"), dict) else Match.NO


def read_file(file: File, options: LoadOptions) -> Spec:
    """Return the Spec of a tokenizer.json, with the settings beside a file of that name. Raises as `from_json` does."""
    document, model = file.json, file.keys.get("model")
    if isinstance(model, dict) and isinstance(model.get("vocab"), list):
        document = parse(file.data, where=file.where)
    settings = Settings(file.folder, needs_class=False) if file.name == "tokenizer.json" and file.is_on_disk else None
    return tokenizer_classes.with_timestamps(from_json(document, where=file.where, settings=settings), where=file.where)


def parse(data: bytes, *, where: str) -> object:
    """Return the value in a tokenizer.json, with its scores as tokenizers reads them. Raises as `parse_json` does."""
    return parse_json(data, where=where, parse_float=json_scores.parse)


def from_json(
    value: object,
    *,
    where: str,
    settings: Settings | None = None,
    ids_as_declared: bool = False,
    merges_file: str | None = None,
) -> Spec:
    """Return the Spec of a tokenizer.json, of version 1.0 or 2.0. Its padding and truncation are left out.

    `ids_as_declared` and `merges_file` are for a document put together from a snapshot's files. Raises FormatError
    with the place, UnsupportedError with the name of a component that cannot be reproduced, or LimitError.
    """
    top = Fields(value, where)
    if settings:
        top = Fields(tokenizer_classes.with_options(top.values, settings), where)
    if (version := top.get("version", "1.0")) not in ("1.0", "2.0"):
        raise UnsupportedError(f"{where}: vocable reads tokenizer.json of versions 1.0 and 2.0, not {shown(version)}")
    if others := [key for key in top.values if key not in _KNOWN_KEYS and top.has(key)]:
        raise UnsupportedError(f"{where}: vocable does not know the component {shown(others[0])}")
    normalizers = components.normalizer_steps(top)
    splits, on_bytes = components.pre_tokenizer_steps(top)
    model = models.read(top.child("model"), on_bytes=on_bytes, merges_file=merges_file)
    listing = added.Listing.in_document(top)
    if settings:
        tokenizer_classes.update_added_tokens(listing, model.table.ids, settings)
    extra = added.read(listing, model.table.ids, as_declared=ids_as_declared)
    # Over bytes, tokenizers joins the bytes and never runs the file's decoder.
    texts = chain(model.table.ids, extra.texts)
    decoder = Decoder() if on_bytes else decoders.read_decoder(top, texts)
    byte_tokens = not on_bytes and (model.unknown.byte_fallback or decoder.byte_tokens)
    vocabulary = models.build_vocabulary(model.table, on_bytes=on_bytes, byte_tokens=byte_tokens)
    spec = Spec(f"Hugging Face {model.name}", vocabulary, tuple(splits), model.segmenter, model.unknown, decoder)
    spec = added.attach(spec, extra, normalizers, model.table.ids, where=where)
    spec = post_processors.attach(tokenizer_classes.with_word_ends(spec, settings) if settings else spec, top)
    named = Fields(top.get("role_to_token", {}), f"{where}: role_to_token")
    roles = []
    for role in ROLES:
        token = named.get(f"{role}_token", named.get(role, ""))
        token = (settings and settings.role(role, tokenizer_classes.defaults(settings))) or token
        if token and token in extra.texts:
            roles.append((role, extra.ids[extra.texts.index(token)]))
        elif token and token in model.table.ids:
            roles.append((role, model.table.ids[token]))
    spec = replace(spec, roles=tuple(roles))
    return sidecars.attach(spec, settings, tokenizer_classes.defaults(settings)) if settings else spec
