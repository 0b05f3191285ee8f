"""fairseq's dictionaries, whose numbers are counts: ids go by line, after four symbols that the file leaves out.

A dictionary's numbers are counts. Ids go by line, after `<s>`, `<pad>`, `</s>` and `<unk>`. Numbers that fall and
are far apart, or that repeat, are taken for counts; where they could be either, a name like `dict.txt` or
`tokens.txt` decides, or else `format` must.

The file does not say how text is cut. Pieces are cut by the `.model` beside it. Letters are cut as for wav2vec 2.0,
with `|` after every word, the last too, and with a warning unless `format="fairseq"` is given. `add_special=True`
adds `</s>`.
"""

import os
import re
import warnings
from dataclasses import replace

from vocable import patterns
from vocable._io.files import make_file_error
from vocable._util.options import option
from vocable.errors import FormatError, VocableWarning, shown
from vocable.formats.format_entry import LoadOptions, Match
from vocable.formats.sentencepiece import model_file
from vocable.formats.source_file import File
from vocable.formats.tables import standalone, symbols
from vocable.formats.tables.symbols import Table
from vocable.formats.toolkits import common
from vocable.spec import Append, Characters, Decoder, Replace, Spec, Split, Squeeze, Unknown, Words
from vocable.vocabulary import SPACE_MARK

FILES = ("dict.txt", "dict.*.txt", "spm_*.txt")
FIRST = ("<s>", "<pad>", "</s>", "<unk>")
_AT_WHITESPACE = Split(patterns.PYTHON_WHITESPACE, "removed")
_LFS = b"version https"  # a git-lfs pointer in place of the model must be reported, not skipped
_OVERWRITE = " #fairseq:overwrite"
_NO_UNIT = re.compile(r"<.+>|\[.+\]|madeupword[0-9]+")


def recognise(file: File) -> Match:
    """Identify a dictionary by numbers that cannot be ids. If they could be either, the file's name decides."""
    match = symbols.holds_counts(file)
    if match == Match.POSSIBLE and re.search(r"(tokens|units|words)\.txt", file.name):
        return Match.NO
    return Match.CERTAIN if match and re.fullmatch(r"dict\.(.+\.)?txt", file.name) else match


def read_file(file: File, options: LoadOptions) -> Spec:
    """Return the Spec of a dictionary, with the SentencePiece model beside it if it lists pieces.

    Raises FormatError with the line, or LimitError.
    """
    table = _parse(file)
    spec = Spec(
        "fairseq letters",
        table.vocabulary(),
        (Squeeze(), Replace(" ", "|"), Append("|")),
        Characters(),
        Unknown(3),
        Decoder((("|", " "),), respell=((0, ""), (2, "")), strip=True),
        special=table.special(["<ctc_blank>"]),
        after=(2,),
        roles=(("bos", 0), ("pad", 1), ("eos", 2), ("blank", table.ids.get("<ctc_blank>", 0))),
    )
    units = [token for token in table.ids if not _NO_UNIT.fullmatch(token)]
    has_marks = any(SPACE_MARK in unit for unit in units)
    if has_marks and (model := _find_model_beside(file)):
        decoder = replace(spec.decoder, replace=((SPACE_MARK, " "),), byte_tokens=False)
        pieces = common.read_model(model)
        spec = common.over_model(spec, table, pieces, where=file.where)
        symbols.check_pairing(table, symbols.list_ordinary(pieces.vocabulary), file=file, model=model, is_counted=True)
        # fairseq joins the pieces into a line and cuts that at whitespace, so an unknown tab vanishes.
        steps = spec.steps if spec.unknown.byte_fallback else (*spec.steps, _AT_WHITESPACE)
        return replace(spec, family="fairseq SentencePiece", steps=steps, decoder=decoder)
    if has_marks or any(unit.endswith("@@") for unit in units):
        guess = standalone.build(table, where=file.where, byte_bpe=False, approximate=options.approximate)
        decoder = replace(guess.decoder, respell=spec.decoder.respell, strip=True)
        return replace(guess, decoder=decoder, after=spec.after, roles=spec.roles)
    if "|" in table.ids and all(len(unit) == 1 for unit in units):
        if options.format is None:
            message = (
                f"{file.where}: a dictionary does not say how text is cut. It is cut as for wav2vec 2.0, "
                f'with "|" after every word, the last too. Pass {option(format="fairseq")} to confirm that.'
            )
            warnings.warn(message, VocableWarning, stacklevel=2)
        return spec
    words = replace(
        spec,
        family="fairseq words",
        steps=(_AT_WHITESPACE,),
        segmenter=Words(),
        decoder=replace(spec.decoder, replace=(), separator=" "),
    )
    return common.unless_approximate(words, f"{file.where} is a fairseq dictionary, not of letters with '|'", options)


def _parse(file: File) -> Table:
    if file.syntax == "binary":
        raise FormatError(f"{file.where}: this is no dictionary: it is not text. It starts with {file.data[:12]!r}.")
    tokens, seen = list(FIRST), set(FIRST)
    for number, line in enumerate(symbols.table_lines(file.data, where=file.where), 1):
        if not (line := line.rstrip(" \t\r")):
            continue
        symbol, _, count = line.removesuffix(_OVERWRITE).replace("\t", " ").rpartition(" ")
        if not symbol or not re.fullmatch("-?[0-9]+", count):
            raise FormatError(
                f"{file.where}:{number}: expected a symbol and a count, like 'E 51', but found {shown(line)}"
            )
        if (symbol := symbol.strip(" ") or " ") in seen and not line.endswith(_OVERWRITE):
            raise FormatError(f"{file.where}:{number}: fairseq's dictionary already has {shown(symbol)}")
        tokens.append(symbol)
        seen.add(symbol)
    return Table.of(tokens)


def _find_model_beside(file: File) -> File | None:
    try:
        names = os.listdir(file.folder or ".") if file.is_on_disk else []
    except OSError as error:
        raise make_file_error(error, file.folder, action="list") from None
    files = (file.beside(name) for name in sorted(names) if name.endswith(".model"))
    models = [model for model in files if model and (model_file.recognise(model) or model.head.startswith(_LFS))]
    if len(models) > 1:  # speech-to-text recipes write spm_x.txt beside spm_x.model
        own = [model for model in models if os.path.splitext(model.name)[0] == os.path.splitext(file.name)[0]]
        if not own:
            listed = ", ".join(model.name for model in models[:5])
            raise FormatError(f"{file.where}: there are several models beside it: {listed}. Keep only its own there.")
        models = own
    return models[0] if models else None
