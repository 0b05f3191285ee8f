"""spm_train's flags: their defaults, and how their values are written."""

import csv
import os
from collections.abc import Mapping
from typing import Any

from vocable.compat.options import refuse
from vocable.errors import UsageError, shown

# A default's type is its flag's type.
DEFAULTS: dict[str, Any] = {
    "input": [], "input_format": "", "model_prefix": "", "model_type": "unigram", "vocab_size": 8000,
    "character_coverage": 0.9995, "input_sentence_size": 0, "shuffle_input_sentence": True, "random_seed": -1,
    "max_sentence_length": 0, "num_threads": 0, "hard_vocab_limit": True, "use_all_vocab": False,
    "max_sentencepiece_length": 16, "split_by_unicode_script": True, "split_by_number": True,
    "split_by_whitespace": True, "split_digits": False, "treat_whitespace_as_suffix": False,
    "allow_whitespace_only_pieces": False, "byte_fallback": False, "vocabulary_output_piece_score": True,
    "control_symbols": [], "control_symbols_file": "", "user_defined_symbols": [], "user_defined_symbols_file": "",
    "required_chars": "", "required_chars_file": "", "pretokenization_delimiter": "",
    "normalization_rule_name": "nmt_nfkc", "normalization_rule_tsv": "", "denormalization_rule_tsv": "",
    "add_dummy_prefix": True, "remove_extra_whitespaces": True,
    "unk_id": 0, "bos_id": 1, "eos_id": 2, "pad_id": -1,
    "unk_piece": "<unk>", "bos_piece": "<s>", "eos_piece": "</s>", "pad_piece": "<pad>", "unk_surface": " ⁇ ",
    # These ask for what vocable does anyway: it logs nothing, and counts in 64 bits.
    "minloglevel": 0, "train_extremely_large_corpus": False,
    # These change no piece in SentencePiece either.
    "accept_language": [], "self_test_sample_size": 0, "mining_sentence_size": 0, "training_sentence_size": 0,
    "differential_privacy_noise_level": 0.0, "differential_privacy_clipping_threshold": 0,
}  # fmt: skip
# Taken only at these values, which change nothing. The first group tunes unigram, so other types take any value.
_UNIGRAM_ONLY: dict[str, Any] = {
    "seed_sentencepiece_size": 1_000_000, "shrinking_factor": 0.75, "num_sub_iterations": 2,
    "seed_sentencepieces_file": "",
}  # fmt: skip
_FIXED: dict[str, Any] = {
    "enable_differential_privacy": False,
    "auto_character_coverage": False,
    "escape_whitespaces": True,
}
KNOWN = DEFAULTS | _UNIGRAM_ONLY | _FIXED
_BOOLEANS = dict.fromkeys(("", "1", "t", "true", "y", "yes"), True) | dict.fromkeys(
    ("0", "f", "false", "n", "no"), False
)


def from_string(text: str) -> dict[str, str]:
    """Return the flags in a command line. Of a repeated one the first counts, as in SentencePiece's Python package.

    >>> from_string("--vocab_size=500 --byte_fallback --vocab_size=9")
    {'vocab_size': '500', 'byte_fallback': ''}
    """
    found: dict[str, str] = {}
    for name, _, value in (flag.removeprefix("--").partition("=") for flag in text.split()):
        found.setdefault(name, value)
    return found


def parse(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return every flag with its value. Raises UnsupportedError for one that vocable lacks, and UsageError."""
    refuse("SentencePieceTrainer", {name: value for name, value in given.items() if name not in KNOWN})
    values = KNOWN | {name: convert(name, value, KNOWN[name]) for name, value in given.items()}
    fixed = _FIXED | (_UNIGRAM_ONLY if values["model_type"].lower() == "unigram" else {})
    refuse("SentencePieceTrainer", {name: values[name] for name in fixed if values[name] != fixed[name]})
    return values


def convert(name: str, value: Any, default: Any) -> Any:
    """Return a flag's value in the type of its default. Raises UsageError."""
    if isinstance(default, list) and isinstance(value, list | tuple):
        return [os.fspath(item) if isinstance(item, os.PathLike) else str(item) for item in value]
    text = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
    try:
        if isinstance(default, list):
            return [item for item in next(csv.reader([text]), []) if item]
        return _BOOLEANS[text.lower()] if isinstance(default, bool) else type(default)(text)
    except (KeyError, ValueError, csv.Error):
        raise UsageError(f"{name} must be of type {type(default).__name__}, not {shown(value)}") from None
