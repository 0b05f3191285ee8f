"""Exports that are a folder, for WeNet and sherpa-onnx."""

import os
from dataclasses import replace
from typing import Any

from vocable import patterns
from vocable.errors import UnsupportedError, shown
from vocable.export import whisper_order
from vocable.export.draft import WHERE, Draft, check_steps, write_scratch_folder
from vocable.export.single_files import to_sentencepiece, write_table
from vocable.formats import json_yaml
from vocable.formats.messages import describe
from vocable.formats.sentencepiece import pieces
from vocable.formats.tables import tiktoken, whisper_tokens
from vocable.formats.toolkits import wenet
from vocable.spec import Characters, DecodeOnly, PieceNormalize, Protect, ProtectCharacters, Spec, Words
from vocable.vocabulary import SPACE_MARK, Kind, Vocabulary

_CONFIG = "train.yaml"
_SOS_AND_EOS = {"<sos>": "bos", "<eos>": "eos"}  # the keys that WeNet's models look up
_WHISPER_KEYS = {
    "sot": "startoftranscript",
    "eot": "endoftext",
    "sot_prev": "startofprev",
    "transcribe": "transcribe",
    "translate": "translate",
    "no_timestamps": "notimestamps",
    "no_speech": "nospeech",
    "timestamp_begin": "0.00",
}


def _find_whisper_base(spec: Spec) -> tuple[str, list[bytes]] | None:
    """Return the name and the base tokens of the Whisper vocabulary that `spec` starts with, if it does."""
    tokens = list(spec.vocabulary.tokens) if spec.vocabulary.spelling == "gpt2" else []
    bases = ((name, tokens[:size]) for name, size in whisper_tokens.BASE_TOKENS.items())
    return next(((name, base) for name, base in bases if whisper_tokens.family(base) == name), None)


def to_wenet(spec: Spec) -> Draft:
    """Return the draft of a folder with units.txt, any model files, and the tokenizer's block of train.yaml."""
    import yaml

    if spec.vocabulary.on_bytes:
        return _draft_wenet_whisper(spec)
    if isinstance(spec.segmenter, DecodeOnly):
        raise UnsupportedError(spec.segmenter.reason)
    files = {"units.txt": write_table(spec.vocabulary)}
    kind, conf = _add_wenet_files(spec, files)
    if kind != "sentencepiece":  # the only one that does not read units.txt, which WeNet cuts at any whitespace
        for token_id, token in enumerate(spec.vocabulary.spelled()):
            if token and token.split() != [token]:
                raise UnsupportedError(f"token {token_id} is {shown(token)}, and WeNet's tables hold no whitespace")
    conf["special_tokens"] = {spec.vocabulary.token(token_id): token_id for token_id in spec.special}
    roles = dict(spec.roles)
    conf["special_tokens"] |= {key: roles[role] for key, role in _SOS_AND_EOS.items() if role in roles}
    files[_CONFIG] = yaml.safe_dump(
        {"tokenizer": kind, "tokenizer_conf": conf}, allow_unicode=True, sort_keys=False
    ).encode()
    with write_scratch_folder(files) as folder:
        config = json_yaml.parse_yaml(files[_CONFIG], where=WHERE)
        # Full paths, since a file of the same name in the working folder would be found first.
        paths = {key: name for key, name in config["tokenizer_conf"].items() if key.endswith("_path") and name}
        config["tokenizer_conf"] |= {key: os.path.join(folder, name) for key, name in paths.items()}
        copy = wenet.from_config(config, where=WHERE)
    if spec.unknown.byte_fallback and not copy.unknown.byte_fallback:
        raise UnsupportedError("WeNet's char tokenizer has no byte fallback")
    if isinstance(spec.segmenter, Words) and spec.segmenter.spell_out:
        raise UnsupportedError("WeNet does not spell out a word that its seg_dict lacks")
    left = [f"WeNet opens the paths in {_CONFIG} from its working folder: put this folder's path in front of them."]
    if "<blank>" not in copy.vocabulary.spelled():
        left.append(f"There is no <blank>, so set ctc_conf.ctc_blank_id to {roles.get('blank', 'an id of your own')}.")
    if not roles.keys() >= {"bos", "eos"}:
        left.append("Add <sos/eos> with `extend` before training, or WeNet's models take the last token for it.")
    return Draft(files, check_steps(spec, copy), tuple(left))


def _add_wenet_files(spec: Spec, files: dict[str, bytes]) -> tuple[str, dict[str, Any]]:
    """Add what WeNet needs to `files`. Return the name of its tokenizer and the keys of `tokenizer_conf`."""
    segmenter = spec.segmenter
    conf: dict[str, Any] = {"symbol_table_path": "units.txt"}
    if spec.decoder.paraformer and isinstance(segmenter, Words):
        files["seg_dict"] = b"".join(
            b"%s\t%s\n" % entry for entry in zip(segmenter.words, segmenter.pieces, strict=True)
        )
        return "paraformer", conf | {"seg_dict_path": "seg_dict"}
    normalizer = next((step for step in spec.steps if isinstance(step, PieceNormalize)), None)
    if normalizer is not None and ProtectCharacters(patterns.HAN) not in spec.steps:
        files["bpe.model"] = _get_content(to_sentencepiece(spec))
        return "sentencepiece", conf | {"model_path": "bpe.model"}
    listed = next((step for step in spec.steps if isinstance(step, Protect) and step.whole), None)
    if listed is not None:
        files["non_lang_syms.txt"] = "".join(f"{token.text}\n" for token in listed.tokens).encode()
    conf |= {"non_lang_syms_path": listed and "non_lang_syms.txt", "split_with_space": wenet.AT_SPACES in spec.steps}
    if normalizer is not None:
        model = pieces.build(spec.own_pieces, normalizer=normalizer)
        steps = spec.steps[spec.steps.index(normalizer) :]
        files["bpe.model"] = _get_content(to_sentencepiece(replace(model, steps=steps, segmenter=segmenter)))
        return "bpe", conf | {"bpe_path": "bpe.model"}
    if segmenter not in (Characters(), Words()):
        raise UnsupportedError(f"WeNet has no tokenizer like {describe(segmenter)}")
    for token in map(spec.vocabulary.token, spec.vocabulary.ids_of_kind(Kind.USER_DEFINED)):
        if len(token) > 1 and segmenter == Characters():
            raise UnsupportedError(f"WeNet's char tokenizer would cut {shown(token)} into characters")
    return "char", conf | {"connect_symbol": spec.decoder.separator}


def _get_content(draft: Draft) -> bytes:
    assert isinstance(draft.content, bytes)
    return draft.content


def _draft_wenet_whisper(spec: Spec) -> Draft:
    if (base := _find_whisper_base(spec)) is None:
        raise UnsupportedError("WeNet has no tokenizer over bytes, other than Whisper's")
    name, tokens = base
    count = 100 if b"<|yue|>" in spec.vocabulary.tokens.blob else 99
    special = whisper_tokens.special_tokens(len(tokens), count)
    copy = tiktoken.build(tokens, "gpt2", special, family=name, where=WHERE)
    if len(copy.vocabulary) != len(spec.vocabulary):
        raise UnsupportedError("WeNet's Whisper tokenizer has Whisper's own special tokens, and no others")
    multilingual = str(name == whisper_tokens.MULTILINGUAL).lower()
    config = f"tokenizer: whisper\ntokenizer_conf:\n  is_multilingual: {multilingual}\n  num_languages: {count}\n"
    config += "  special_tokens:\n" + "".join(f"    {k}: {special[f'<|{v}|>']}\n" for k, v in _WHISPER_KEYS.items())
    left = (
        "WeNet takes the vocabulary from the openai-whisper package.",
        f"Set ctc_conf.ctc_blank_id. WeNet's recipes give it {special['<|nospeech|>']}, which is <|nospeech|>.",
    )
    return Draft({_CONFIG: config.encode()}, copy, left)


def _draft_sherpa_whisper(spec: Spec) -> Draft:
    if (base := _find_whisper_base(spec)) is None:
        raise UnsupportedError("sherpa-onnx reads no table of raw bytes, other than Whisper's")
    vocabulary, special = spec.vocabulary, set(spec.special)
    end = min((i for i in special if i >= len(base[1])), default=len(vocabulary))
    if late := [text for i, text in whisper_order.tokens_from(spec, end).items() if i not in special]:
        raise UnsupportedError(
            f"Whisper's table ends at the first special token, and {shown(late[-1])} comes later. "
            + whisper_order.advise()
        )
    texts = list(vocabulary.tokens)[:end]
    ranks = tiktoken.write(Vocabulary.of(texts))  # added tokens too, since the table only decodes
    if list(tiktoken.parse(ranks, where=WHERE)) != texts:
        raise UnsupportedError("its text tokens do not read back")
    left = ("The special tokens have moved, so give their new ids in the ONNX model's metadata.",)
    return Draft({"tokens.txt": ranks}, None, left if end > len(base[1]) else ())


def to_sherpa_onnx(spec: Spec) -> Draft:
    """Return the draft of a folder with tokens.txt and, for subwords, the bpe.vocab that hotwords need."""
    vocabulary = spec.vocabulary
    if vocabulary.spelling == "gpt2":
        return _draft_sherpa_whisper(spec)
    if spec.decoder.continuation is not None or spec.decoder.word_end:
        raise UnsupportedError("sherpa-onnx does not join tokens by a prefix or a suffix")
    # sherpa-onnx tells byte BPE by this alone.
    seems_byte_bpe = max("".join(vocabulary.spelled()).replace(SPACE_MARK, "").encode(), default=0) == 0xC6
    if seems_byte_bpe != (vocabulary.spelling == "icefall"):
        raise UnsupportedError(
            "sherpa-onnx takes a table for byte BPE just when its highest letter lies in U+0180 to U+01BF, "
            f"so it would {'' if seems_byte_bpe else 'not '}take this one for that"
        )
    files = {"tokens.txt": write_table(vocabulary)}
    model = spec.own_pieces
    if not model.scores or Kind.GAP in model.kinds or spec.segmenter == Characters():
        return Draft(files, None)
    files["bpe.vocab"] = write_table(model, scores=True)
    unit = "bbpe" if seems_byte_bpe else "cjkchar+bpe" if ProtectCharacters(patterns.HAN) in spec.steps else "bpe"
    return Draft(files, None, (f"For hotwords, give sherpa-onnx --modeling-unit={unit} and --bpe-vocab=bpe.vocab.",))
