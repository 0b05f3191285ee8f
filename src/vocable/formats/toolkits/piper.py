"""The phoneme map in a Piper voice's config. The text to encode is phonemes.

The text to encode is phonemes, one for each code point or vowel cluster; vocable has no phonemizer. One that the
map lacks is dropped, and shows in the loss report. `add_special=True` gives Piper's own ids, with `_` after every
phoneme.

A pinyin voice takes initials, finals and tones, as in `ni3hao3`, with `Ø` for a missing initial. Its `_` follows
only a tone or a pause, and is among the ids even without `add_special`.
"""

from dataclasses import replace

from vocable.errors import FormatError, UnsupportedError, shown
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.json_yaml import Fields, expect
from vocable.formats.source_file import File
from vocable.formats.tables import symbols
from vocable.formats.tables.symbols import Table
from vocable.formats.toolkits import common
from vocable.spec import Characters, Decoder, Replace, Spec, UnicodeForm

_GROUP_ENDS = "12345。.？?！!—…、，,：:；; "  # a pinyin voice pads after a tone or a pause, and nowhere else


def recognise(file: File) -> Match:
    """Identify a config by its map."""
    return Match.CERTAIN if isinstance(file.keys.get("phoneme_id_map"), dict) else Match.NO


def read_file(file: File, options: LoadOptions) -> Spec:
    """Return the Spec of a voice. Raises FormatError, LimitError, or UnsupportedError for another phoneme_type."""
    config = Fields(file.json, file.where)
    kind = config.get("phoneme_type", "espeak").removeprefix("PhonemeType.").lower()
    if kind not in ("espeak", "text", "pinyin"):
        common.refuse(f"the phoneme_type {shown(kind)}", options, where=file.where)
    if config.values.get("phoneme_map"):
        common.refuse("a phoneme_map, which only some of Piper's runtimes apply", options, where=file.where)
    ids = _read_ids(config.child("phoneme_id_map"))
    for mark in "^_$":
        if mark not in ids:
            raise FormatError(f"{file.where}: phoneme_id_map lacks {mark!r}, which the template needs")
    # Phonemes may share an id. The first is its token, and the others are matched by a step.
    names = {token_id: phoneme for phoneme, token_id in reversed(ids.items())}
    table = symbols.from_mapping({phoneme: token_id for token_id, phoneme in names.items()}, where=file.where)
    where = f"{file.where}: vowel_clusters"
    clusters = [
        "".join(expect(part, str, where=where) for part in expect(cluster, list, where=where))
        for cluster in config.get("vowel_clusters", list[object]())
    ]
    longer = {"espeak": clusters, "pinyin": [phoneme for phoneme in ids if len(phoneme) > 1]}.get(kind, [])
    aliases = [phoneme for phoneme in ids if len(phoneme) == 1 and phoneme not in table.ids]
    matched = common.make_added_token_step([*longer, *aliases], Table(table.tokens, ids))
    spec = Spec(
        "Piper",
        table.vocabulary(),
        (UnicodeForm("NFD"), *matched) if kind == "text" else matched,
        Characters(),
        special=tuple(sorted({ids[mark] for mark in "^_$"})),
        before=(ids["^"], ids["_"]),
        after=(ids["$"],),
        after_each=(ids["_"],),
        roles=(("bos", ids["^"]), ("eos", ids["$"]), ("pad", ids["_"])),
    )
    if kind != "pinyin":
        return spec
    padding = tuple(Replace(end, f"{end}_") for end in _GROUP_ENDS if end in ids)
    decoder = Decoder(respell=((ids["_"], ""),))
    return replace(spec, steps=(*padding, *matched), decoder=decoder, before=(ids["^"],), after_each=())


def _read_ids(phonemes: Fields) -> dict[str, int]:
    ids = {}
    for phoneme in phonemes.values:
        if len(listed := phonemes.need(phoneme, list)) != 1:
            raise UnsupportedError(f"{phonemes.where}: {shown(phoneme)} has {len(listed)} ids, and a token has one")
        ids[phoneme] = expect(listed[0], int, where=f"{phonemes.where}: {shown(phoneme)}")
    return ids
