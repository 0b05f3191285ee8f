"""Exports that are a folder, for ESPnet, NeMo and fairseq.

All three take a SentencePiece model, and ESPnet takes characters too. An export never moves an id, and each toolkit
fixes some: ESPnet's blank is 0, and fairseq's 0 to 3 are `<s>`, `<pad>`, `</s>` and `<unk>`. To give a model those
ids, load it with a `table`. ESPnet's list gets `<sos/eos>` at its end if it has none. NeMo takes its ids from the
model, so it takes no table.
"""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from vocable._util.options import option
from vocable.errors import UnsupportedError, shown
from vocable.export.draft import Draft, check_pieces, check_steps, write_scratch_folder
from vocable.export.single_files import write_table
from vocable.formats.format_entry import LoadOptions
from vocable.formats.messages import describe
from vocable.formats.sentencepiece import model_file, pieces
from vocable.formats.source_file import File
from vocable.formats.toolkits import espnet, fairseq, nemo
from vocable.spec import NO_ID, Characters, DecodeOnly, PieceNormalize, Protect, Replace, Spec, Strip
from vocable.vocabulary import SPACE_MARK, Kind

_SOS_EOS = "<sos/eos>"


def to_espnet(spec: Spec) -> Draft:
    """Return the draft of a folder with the token list, any model or symbols, and the tokenizer's keys of a config."""
    import yaml

    tokens = _list_tokens(spec)
    if spec.unknown.id == NO_ID:
        raise UnsupportedError("ESPnet needs an unknown token")
    blank = dict(spec.roles).get("blank", 0)
    if 0 not in spec.special or spec.unknown.id == 0 or blank not in (0, len(tokens)):
        raise UnsupportedError(
            f"ESPnet's blank is id 0, which here is {shown(tokens[0])}. {_advise_renumbering('<blank>')}"
        )
    conf: dict[str, Any] = {"unk_symbol": tokens[spec.unknown.id]}
    config: dict[str, Any] = {"token_list": "tokens.txt", "preprocessor_conf": conf}
    files, left = {}, ["ESPnet opens the paths in tokenizer.yaml from its working folder: put this folder's in front."]
    if spec.segmenter == Characters() and not any(isinstance(step, PieceNormalize) for step in spec.steps):
        if whole := _list_whole_symbols(spec):
            files["nlsyms.txt"] = _write_lines(whole)
        conf["space_symbol"] = _find_space_symbol(spec)
        config |= {"token_type": "char", "non_linguistic_symbols": "nlsyms.txt" if whole else None}
    else:
        files["bpe.model"] = _write_model(spec)
        config |= {"token_type": "bpe", "bpemodel": "bpe.model"}
    # Without this symbol ESPnet starts and ends each sequence with the last token, which would be a real one.
    files["tokens.txt"] = _write_lines(tokens if _SOS_EOS in tokens else [*tokens, _SOS_EOS])
    files["tokenizer.yaml"] = yaml.safe_dump(config, allow_unicode=True).encode()
    copy = _read_back(files, "tokenizer.yaml", espnet.read_file)
    check_pieces(spec.vocabulary, copy.vocabulary.spelled()[: len(tokens)])
    if "bpe.model" in files:
        copy = check_steps(spec, copy)
    elif Strip() in spec.steps:
        copy = replace(copy, steps=(Strip(), *copy.steps))
        left.append("Strip each line before ESPnet sees it.")
    return Draft(files, copy, tuple(left))


def to_nemo(spec: Spec) -> Draft:
    """Return the draft of the folder that a NeMo config names as `tokenizer.dir`."""
    if spec.pieces is not None:
        raise UnsupportedError("its ids come from a separate symbol table, and NeMo takes them from the model")
    tokens = [token for token in _list_tokens(spec) if token not in ("<s>", "</s>", "<pad>", "<unk>")]
    files = {
        "tokenizer.model": _write_model(spec),
        "tokenizer.vocab": write_table(spec.vocabulary, scores=True),
        "vocab.txt": _write_lines([token[1:] or token if token[0] == SPACE_MARK else f"##{token}" for token in tokens]),
    }
    copy = check_steps(spec, _read_back(files, "tokenizer.model", nemo.read_file))
    left = (
        f"Give NeMo this folder as tokenizer.dir, with tokenizer.type=bpe. Its blank is id {len(spec.vocabulary)}, "
        "and its inference drops a space before punctuation."
    )
    return Draft(files, replace(copy, decoder=replace(copy.decoder, attach=spec.decoder.attach)), (left,))


def to_fairseq(spec: Spec) -> Draft:
    """Return the draft of a folder with a dictionary, whose counts are all 1, and any SentencePiece model."""
    tokens = _list_tokens(spec)
    if tuple(tokens[:4]) != fairseq.FIRST:
        first = " ".join(fairseq.FIRST)
        raise UnsupportedError(
            f"fairseq's ids 0 to 3 are {first}, not {shown(tokens[:4])}. {_advise_renumbering(first)}"
        )
    if spaced := [token for token in tokens if token.split() != [token]]:
        raise UnsupportedError(f"it has the token {shown(spaced[0])}, and fairseq cuts a line at whitespace")
    is_letters = spec.segmenter == Characters() and "|" in tokens
    name = "dict.ltr.txt" if is_letters else "dict.txt"
    files = {name: _write_lines([f"{token} 1" for token in tokens[4:]])}
    if not is_letters:
        files["sentencepiece.bpe.model"] = _write_model(spec)
    copy = _read_back(files, name, fairseq.read_file)
    check_pieces(spec.vocabulary, copy.vocabulary.spelled())
    if is_letters:
        return Draft(files, copy, ("Give fairseq letters with spaces between, and | after every word, the last too.",))
    if check_steps(spec, copy).steps == spec.steps:
        return Draft(files, copy)
    is_kept = not any(isinstance(step, PieceNormalize) and step.charsmap for step in spec.steps)
    if is_kept and not spec.unknown.byte_fallback:
        left = "Write <unk> for a tab or other whitespace that the model does not know, which fairseq would drop."
        return Draft(files, replace(copy, steps=spec.steps), (left,))
    return Draft(files, replace(copy, steps=spec.steps))


def _advise_renumbering(first: str) -> str:
    return f"To move the ids, load it with {option('table')} a list of its tokens that starts with {first}."


def _list_tokens(spec: Spec) -> list[str]:
    """Return the tokens by id. Raises UnsupportedError for a kind of tokenizer or a token that none of these takes."""
    if isinstance(spec.segmenter, DecodeOnly):
        raise UnsupportedError(spec.segmenter.reason)
    if spec.vocabulary.on_bytes:
        raise UnsupportedError("the toolkit has no tokenizer over bytes")
    if Kind.GAP in spec.vocabulary.kinds:
        raise UnsupportedError(f"ids go by line, but no token has the id {spec.vocabulary.kinds.index(Kind.GAP)}")
    if spec.segmenter != Characters():
        _require_normalizer(spec)  # This error comes first, since renumbering would not help.
    tokens = spec.vocabulary.spelled()
    for token_id, token in enumerate(tokens):
        if not token or re.search("[\r\n]", token):
            raise UnsupportedError(f"token {token_id} is {shown(token)}, which a line cannot hold")
    return tokens


def _write_lines(items: list[str]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode()


def _require_normalizer(spec: Spec) -> PieceNormalize:
    normalizer = next((step for step in spec.steps if isinstance(step, PieceNormalize)), None)
    if normalizer is None:
        raise UnsupportedError(f"the toolkit needs a SentencePiece model, not {describe(spec.segmenter)}")
    return normalizer


def _write_model(spec: Spec) -> bytes:
    """Return the SentencePiece model that cuts the text, whichever table numbers its pieces."""
    if spec.pieces is not None:
        spec = replace(pieces.build(spec.pieces, normalizer=_require_normalizer(spec)), segmenter=spec.segmenter)
    return model_file.write(spec)


def _list_whole_symbols(spec: Spec) -> list[str]:
    listed = [t.text for step in spec.steps if isinstance(step, Protect) for t in step.tokens if not t.special]
    listed += map(spec.vocabulary.token, spec.vocabulary.ids_of_kind(Kind.USER_DEFINED))
    return [text for text in dict.fromkeys(listed) if len(text) > 1]


def _find_space_symbol(spec: Spec) -> str:
    for step in spec.steps:
        if isinstance(step, Replace) and step.pattern == " ":
            return step.text
        for token in step.tokens if isinstance(step, Protect) else ():
            if token.text == " ":
                return "<space>" if token.id == NO_ID else spec.vocabulary.token(token.id)
    return " "


def _read_back(files: Mapping[str, bytes], main: str, read: Callable[[File, LoadOptions], Spec]) -> Spec:
    with write_scratch_folder(files) as folder:
        return read(File(os.path.join(folder, main)), LoadOptions())
