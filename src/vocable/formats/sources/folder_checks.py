"""The other files in a tokenizer's folder: the table that gives a model its ids, and files that disagree with it.

Any other tokenizer file in the folder, unless it holds weights, is compared with the one that was loaded. If it has
other tokens or other ids and nothing says which is meant, the folder is refused: name the file to load, or pass
`format`. A toolkit's config, a Hugging Face model's config, and a table that belongs to a model all say which is
meant. vocable then loads what the folder's own tool loads, and a warning names the other file, as it does one that
cannot be read.

A SentencePiece model takes its ids from the first of `tokens.txt`, `units.txt` and `<model>_units.txt` beside it;
or else from another `*_units.txt` or a `words.txt` that holds most of its pieces. A `words.txt` that starts with
`<eps>` is a list of words, and is left alone. A table that was made from another model is refused, here and for
ESPnet's lists and fairseq's dictionaries. To pair the two all the same, load the model's file with `table`.

WeNet's table, which has `<blank>`, runs as WeNet's `bpe`: text is upper-cased and cut at each Chinese character.
That needs a `train.yaml` from before `tokenizer_conf`, or else a table with no lower case and no Chinese pieces of
several characters.
"""

import os
import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache

from vocable import limits, patterns
from vocable._io import inputs
from vocable._util.options import option
from vocable.errors import FormatError, VocableError, VocableWarning
from vocable.formats import overrides
from vocable.formats.format_entry import Format, LoadOptions
from vocable.formats.huggingface import snapshots
from vocable.formats.sentencepiece import model_file
from vocable.formats.source_file import File
from vocable.formats.sources import recognition
from vocable.formats.tables import symbols, tiktoken
from vocable.formats.tables.symbols import Table
from vocable.formats.toolkits import wenet
from vocable.spec import Spec
from vocable.vocabulary import SPACE_MARK, Kind, spell

_WENET_CONFIG = "train.yaml"
_WENET_TABLES = ("units.txt", "*_units.txt", "words.txt")
FILES = (_WENET_CONFIG, *_WENET_TABLES)
_UNOWNED = ("vocable", "runtime", "sentencepiece", "tiktoken", "dlib")  # no other tool picks these formats
_BY_PRODUCTS = ("words.txt", "*.vocab")  # no tool encodes with these


def pair_with_table(spec: Spec, entry: Format, model: File, names: Sequence[str]) -> tuple[Spec, list[str]]:
    """Return `spec` with the ids of the table among `names` that belongs to it, and that table's name, if any.

    WeNet's table brings WeNet's steps too. Raises FormatError if the table is another model's, and as reading it does.
    """
    if not entry.id_tables or not spec.vocabulary.scores or spec.pieces is not None:
        return spec, []
    pieces = symbols.list_ordinary(spec.vocabulary) if any(fnmatchcase(name, "*.txt") for name in names) else {}
    if (found := _find_table(pieces, entry, model, names)) is None:
        return spec, []
    name, table = found
    result = overrides.with_table(spec, table, where=os.path.join(model.folder, name))
    symbols.check_pairing(table, pieces, file=File(os.path.join(model.folder, name)), model=model)
    is_wenets = name != "tokens.txt" and "<blank>" in table.ids
    if is_wenets and (_is_old_wenet(model.folder, names) or (result is not spec and _fits_wenet(table))):
        return wenet.bpe(spec, table), [name]
    return result, [name]


def _fits_wenet(table: Table) -> bool:
    """Return whether every token is one that WeNet can give: it upper-cases text, and cuts at each Han character."""
    units = (token for token in table.ids if not symbols.RESERVED.fullmatch(token))
    han = re.compile("|".join(f"[{chr(first)}-{chr(last)}]" for first, last in patterns.HAN))
    return all(unit == unit.upper() and (len(unit) == 1 or not han.search(unit)) for unit in units)


def _find_table(
    pieces: Mapping[str, int], entry: Format, model: File, names: Sequence[str]
) -> tuple[str, Table] | None:
    for name in (*entry.id_tables, f"{os.path.splitext(model.name)[0]}_units.txt"):
        if name in names:
            return name, symbols.load(os.path.join(model.folder, name))
    # Under these names it may be another model's table, or a list of words, so it must hold most of the pieces.
    for name in (name for pattern in _WENET_TABLES for name in names if fnmatchcase(name, pattern)):
        if not _is_word_list(file := File(os.path.join(model.folder, name))):
            with suppress(FormatError):
                table = symbols.parse(file.data, where=file.where)
                if 2 * sum(piece in table.ids for piece in pieces) > len(pieces):
                    return name, table
    return None


def _is_word_list(file: File) -> bool:
    """Return whether this is the words.txt of a lang dir or a decoding graph, whose ids are those of words."""
    return file.name == "words.txt" and file.text_head.startswith(b"<eps>")


def _is_old_wenet(folder: str, names: Sequence[str]) -> bool:
    config = (
        File(os.path.join(folder, _WENET_CONFIG)).start_of_text(limits.YAML_BYTES) if _WENET_CONFIG in names else b""
    )
    return bool(re.search(rb"(?m)^(encoder|output_dim|dataset_conf):", config))


def check_unused(
    spec: Spec, entry: Format, folder: str, used: Sequence[str], names: Sequence[str], *, where: str
) -> None:
    """Compare `spec`, read from the files `used`, with the folder's other tokenizer files, `names`.

    Raises FormatError if one holds another tokenizer and nothing says which is meant. Where the folder's own tool
    would choose as vocable did, or the other file cannot be read, that is only a warning.
    """

    @cache
    def ids(of_pieces: bool) -> dict[str, int]:
        return {token: i for i, token in enumerate((spec.own_pieces if of_pieces else spec.vocabulary).spelled())}

    def agrees(file: File) -> bool | None:
        try:
            with inputs.protect(), warnings.catch_warnings():  # looking at a file does not make it an input
                warnings.simplefilter("ignore", VocableWarning)
                if _is_word_list(file):
                    return True
                if (is_model := bool(model_file.recognise(file))) and _holds_pieces(spec, file):
                    return True
                tokens = _read_tokens(file)
        except VocableError:
            return None
        if file.name == "vocab.txt" and spec.own_pieces.scores:  # NeMo's rewrite of the pieces, which has no ids
            forms = ((token, SPACE_MARK + token, token.removeprefix("##")) for token in tokens)
            return all(any(form in ids(True) for form in each) for each in forms)
        # Toolkits number a SentencePiece model's pieces on from their own special tokens.
        may_shift = file.name.endswith(".vocab") or is_model
        for ours in map(ids, (False, True) if spec.pieces is not None else (False,)):
            if tokens.keys() <= ours.keys():
                shifts = {ours[token] - token_id for token, token_id in tokens.items()}
                if shifts <= {0} or (may_shift and len(shifts) == 1):
                    return True
        return False

    verdicts = {name: agrees(File(os.path.join(folder, name))) for name in names}
    rivals = [name for name in names if verdicts[name] is False and not _is_passed_over(name, entry, folder, used)]
    if rivals:
        raise FormatError(
            f"{where}: there are several tokenizers here: {', '.join([used[0], *rivals][:5])}. "
            f"Name the file to load, or pass {option('format')}."
        )
    if unused := [name for name in names if not verdicts[name]]:
        message = (
            f"{where}: loaded {' and '.join(used)}. Not used, and not the same tokenizer: {', '.join(unused)}. "
            "To load another, or to say that this one is meant, name its file."
        )
        warnings.warn(message, VocableWarning, stacklevel=2)


def _is_passed_over(name: str, entry: Format, folder: str, used: Sequence[str]) -> bool:
    """Return whether the tool whose folder this is passes over the file `name` for the files `used`."""
    if len(used) > 1 or any(fnmatchcase(name, pattern) for pattern in _BY_PRODUCTS):
        return True
    if entry.name == "huggingface":
        configs = (os.path.join(folder, config) for config in ("tokenizer_config.json", "config.json"))
        return name in snapshots.VOCABULARIES or any(map(os.path.isfile, configs))
    return entry.name not in _UNOWNED


def _holds_pieces(spec: Spec, model: File) -> bool:
    """Return whether `spec` has all of a model's pieces in a row. This quick test spares comparing each token."""
    vocabulary = model_file.read(model.data, where=model.where, byte_bpe=False).vocabulary
    start = memoryview(vocabulary.tokens.offsets).cast("I")[max(vocabulary.kinds.find(Kind.NORMAL), 0)]
    return vocabulary.tokens.blob[start:] in spec.own_pieces.tokens.blob


def _read_tokens(file: File) -> dict[str, int]:
    """Return the ordinary tokens in a file and their ids, by the quickest way to them."""
    if file.name == "vocab.json" and all(type(token_id) is int for token_id in file.keys.values()):
        listed = file.keys
    elif file.name == "vocab.txt" and not re.match(rb"\S+[ \t]+[0-9]+\s", file.text_head):
        listed = {token: i for i, token in enumerate(symbols.table_lines(file.data, where=file.where))}
    elif tiktoken.recognise(file):
        listed = {spell(token or b"", "gpt2"): i for i, token in enumerate(tiktoken.parse(file.data, where=file.where))}
    else:
        return symbols.list_ordinary(recognition.read(file, LoadOptions()).vocabulary)
    return {token: i for token, i in listed.items() if not symbols.RESERVED.fullmatch(token)}
