"""SentencePieceTrainer: spm_train's flags, passed on to `vocable.train`."""

import io
import operator
import os
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, BinaryIO, TypeAlias

from vocable._io.atomic import write_bytes, write_folder
from vocable._io.files import read_lines
from vocable.compat.sentencepiece.errors import as_runtime_errors
from vocable.compat.sentencepiece.normalizer import SPACE_OPTIONS, SentencePieceNormalizer, step_of
from vocable.compat.sentencepiece.piece_offsets import Aligner
from vocable.compat.sentencepiece.pieces import as_text
from vocable.compat.sentencepiece.sampling import generator
from vocable.compat.sentencepiece.training import flags
from vocable.errors import UsageError, WrongTypeError, shown
from vocable.formats.sentencepiece.model_proto import message
from vocable.tokenizer import Tokenizer
from vocable.vocabulary import SPACE_MARK

_KINDS = {"unigram": "unigram", "bpe": "bpe", "char": "sp-char", "word": "sp-word"}
_OPTIONS = {
    "character_coverage": "character_coverage",
    "byte_fallback": "byte_fallback",
    "add_dummy_prefix": "add_dummy_prefix",
    "remove_extra_whitespaces": "remove_extra_whitespaces",
}
_SUBWORD_OPTIONS = {
    "max_sentencepiece_length": "max_piece_length",
    "split_by_unicode_script": "split_by_script",
    "split_by_number": "split_by_number",
    "split_by_whitespace": "split_by_whitespace",
    "split_digits": "split_digits",
    "treat_whitespace_as_suffix": "whitespace_as_suffix",
    "allow_whitespace_only_pieces": "whitespace_pieces",
}

Pretokenizer: TypeAlias = Callable[[str], Iterable[str]]

# With these flags, the trainer does not normalize text that was normalized beforehand.
UNCHANGED = {
    "normalization_rule_name": "identity",
    "normalization_rule_tsv": "",
    "add_dummy_prefix": False,
    "remove_extra_whitespaces": False,
}


class SentencePieceTrainer:
    """Trains models that SentencePiece loads. They match its own in form and quality, not piece for piece."""

    @staticmethod
    def train(
        arg: str | None = None,
        logstream: object = None,
        *,
        sentence_iterator: Iterable[str | bytes] | None = None,
        model_writer: BinaryIO | None = None,
        normalizer: SentencePieceNormalizer | None = None,
        pretokenizer: Pretokenizer | None = None,
        allow_inconsistent_pretokenization: bool = False,
        **kwargs: Any,
    ) -> None:
        """Write `model_prefix`.model and `model_prefix`.vocab, or the model to `model_writer`.

        Args:
            arg: Flags as one string, like "--input=text --model_prefix=m".
            logstream: It is unused, since nothing is logged.
            sentence_iterator: The sentences, in place of `input`.
            model_writer: A binary stream for the model, in place of `model_prefix`.
            normalizer: A normalizer, in place of the normalization flags.
            pretokenizer: A function that cuts each normalized sentence into chunks that no piece crosses.
            allow_inconsistent_pretokenization: Whether to accept chunks that do not join to the sentence.
            **kwargs: Flags as keywords.

        Raises:
            RuntimeError: A flag is unknown or unsupported, or the corpus cannot give the size.

        Examples:
            >>> from vocable.compat.sentencepiece import SentencePieceTrainer
            >>> SentencePieceTrainer.train(sentence_iterator=["hi"], model_prefix="m", model_type="char", vocab_size=6)
            >>> vocable.load("m.model").text2tokens("hi")
            ['▁', 'h', 'i']
        """
        if arg is not None and not isinstance(arg, str):
            raise WrongTypeError(f"flags must be keywords, or one string like '--input=text', not {shown(arg)}")
        sentences = kwargs.pop("sentence_reader", sentence_iterator)
        with as_runtime_errors():
            given = flags.from_string(arg or "") | kwargs
            values = flags.parse(given)
            if normalizer is not None and (both := sorted(given.keys() & {*UNCHANGED, *SPACE_OPTIONS})):
                raise UsageError(f"normalizer already settles {both[0]}. Pass only one of them.")
            if pretokenizer is not None and not allow_inconsistent_pretokenization:
                pretokenizer = _require_consistency(pretokenizer)
            if (sentences is None) == (not values["input"]) or not (values["model_prefix"] or model_writer):
                raise UsageError("training needs one of input and sentence_iterator, and model_prefix or model_writer")
            tok, model = _train_model(_read_corpus(values, sentences), values, normalizer, pretokenizer)
            if model_writer is not None:
                write_bytes(model_writer, model)
                return
            folder, name = os.path.split(values["model_prefix"])
            listing = write_vocab(tok, scores=values["vocabulary_output_piece_score"])
            write_folder(folder or ".", {f"{name}.model": model, f"{name}.vocab": listing})

    Train = train


def _train_model(
    corpus: Any, values: dict[str, Any], normalizer: SentencePieceNormalizer | None, cut: Pretokenizer | None
) -> tuple[Tokenizer, bytes]:
    """Return a tokenizer with the learned pieces, and the bytes of the model file."""
    for name in ("control_symbols", "user_defined_symbols", "required_chars"):
        if values[f"{name}_file"]:
            lines = [line for line in read_lines(values[f"{name}_file"]) if line]
            values[name] = values[name] + ("".join(lines) if name == "required_chars" else lines)
    if delimiter := values["pretokenization_delimiter"]:
        if cut is not None:
            raise UsageError("pass only one of pretokenizer and pretokenization_delimiter")
        cut = operator.methodcaller("split", delimiter)
    is_whole, suffix = values["model_type"].lower() in ("char", "word"), values["treat_whitespace_as_suffix"]
    if is_whole and cut is not None:
        raise UsageError("pretokenizing is for the model types unigram and bpe")
    if normalizer is None and cut is None and not (is_whole and suffix):
        tok = _train_tokenizer(corpus, values)
        return tok, _export(tok)
    normalizer = normalizer or SentencePieceNormalizer(
        rule_tsv=values["normalization_rule_tsv"],
        rule_name=values["normalization_rule_name"],
        **{name: values[name] for name in SPACE_OPTIONS},
    )
    spec = message("NormalizerSpec").FromString(normalizer.serialized_normalizer_spec())
    if not spec.escape_whitespaces:
        raise UsageError("training needs a normalizer with escape_whitespaces=True")
    tok = _train_tokenizer(_cut_chunks(corpus, spec, cut, values), values | UNCHANGED)
    model = message("ModelProto").FromString(_export(tok))
    model.normalizer_spec.CopyFrom(spec)
    model.trainer_spec.treat_whitespace_as_suffix = suffix
    return tok, model.SerializeToString()


def _cut_chunks(
    lines: Iterable[str], normalizer: Any, cut: Pretokenizer | None, values: dict[str, Any]
) -> Iterator[str]:
    """Yield the parts of `lines` that no piece may cross, each as a line. `normalizer` is a NormalizerSpec."""
    symbols = tuple(values["user_defined_symbols"])
    aligner = Aligner(step_of(normalizer, keep=symbols, whitespace_as_suffix=values["treat_whitespace_as_suffix"]))
    for line in lines:
        text, tab, count = line.rpartition("\t") if values["input_format"] == "tsv" and "\t" in line else (line, "", "")
        parts = [aligner.text(text)]
        if cut is not None:
            parts = [chunk for part in aligner.between_kept(parts[0]) if part for chunk in cut(part)]
        yield from (part.replace(SPACE_MARK, " ") + tab + count for part in parts if part)


def _require_consistency(pretokenizer: Pretokenizer) -> Pretokenizer:
    """Return `pretokenizer`, made to raise UsageError if its chunks do not add up to its text."""

    def check(text: str) -> list[str]:
        if "".join(found := list(pretokenizer(text))) != text:
            raise UsageError(
                f"the pretokenizer turned {shown(text)} into {shown(found)}. "
                "To allow that, pass allow_inconsistent_pretokenization=True."
            )
        return found

    return check


def _export(tok: Tokenizer) -> bytes:
    tok.export(file := io.BytesIO(), "sentencepiece")
    return file.getvalue()


def _train_tokenizer(corpus: Any, values: dict[str, Any]) -> Tokenizer:
    from vocable.training import normalization, train

    if (kind := _KINDS.get(values["model_type"].lower())) is None:
        raise UsageError(f"model_type must be one of {', '.join(_KINDS)}, not {shown(values['model_type'])}")
    if values["input_format"] not in ("", "text", "tsv"):
        raise UsageError(f"input_format must be text or tsv, not {shown(values['input_format'])}")
    if values["use_all_vocab"] and kind in ("unigram", "bpe"):
        raise UsageError("use_all_vocab is for the model types char and word")
    roles = {role: values[f"{role}_piece"] for role in ("unk", "bos", "eos", "pad") if values[f"{role}_id"] >= 0}
    special = dict.fromkeys(values["control_symbols"]) | {piece: values[f"{role}_id"] for role, piece in roles.items()}
    options = {ours: values[theirs] for theirs, ours in _OPTIONS.items()}
    if values["use_all_vocab"]:  # which in SentencePiece keeps every character too
        options["character_coverage"] = 1.0
    if kind in ("unigram", "bpe"):  # SentencePiece's other trainers never read these
        options |= {ours: values[theirs] for theirs, ours in _SUBWORD_OPTIONS.items()}
    rules, undoing = values["normalization_rule_tsv"], values["denormalization_rule_tsv"]
    spec = train(
        corpus,
        kind=kind,
        vocab_size=None if values["use_all_vocab"] else values["vocab_size"],
        exact_size=values["hard_vocab_limit"] and kind != "sp-char",
        special_tokens=special,
        user_defined_symbols=values["user_defined_symbols"],
        unk_token=roles.pop("unk", None),
        roles=roles,
        required_characters=values["required_chars"],
        normalization=normalization.read_rules(rules) if rules else values["normalization_rule_name"],
        word_counts=values["input_format"] == "tsv",
        threads=values["num_threads"] if values["num_threads"] > 0 else None,
        **options,
    ).spec
    decoder = replace(spec.decoder, unknown_text=values["unk_surface"])
    if undoing:
        only_map = dict.fromkeys(("add_dummy_prefix", "remove_extra_whitespaces", "escape_whitespaces"), False)
        denormalizer = replace(normalization.piece_normalizer(normalization.read_rules(undoing)), **only_map)  # type: ignore[arg-type]
        decoder = replace(decoder, denormalize=denormalizer)
    return Tokenizer(replace(spec, decoder=decoder))


def _read_corpus(values: dict[str, Any], sentences: Iterable[str | bytes] | None) -> Any:
    """Return the lines to train on: the files as they are, unless a limit leaves some out."""
    from vocable.corpus import Corpus

    most, longest = values["input_sentence_size"], values["max_sentence_length"]
    if sentences is None:
        files = Corpus.of_paths(values["input"], format="plain")
        # Recipes pass a limit far above their corpus, and counting lines is much cheaper than drawing them.
        fits = most <= 0 or (files.rereadable and sum(map(len, files.blocks())) <= most)
        if fits and longest <= 0:
            return files
        sentences, most = files, 0 if fits else most
    lines: Iterator[str] = (line for sentence in sentences if (line := as_text(sentence).rstrip("\r\n")))
    if longest > 0:
        lines = (line for line in lines if len(line.encode(errors="replace")) <= longest)
    if most <= 0:
        return lines
    chosen = list(islice(lines, most))
    if values["shuffle_input_sentence"]:
        draw = random.Random(values["random_seed"] if values["random_seed"] >= 0 else generator().getrandbits(64))
        for seen, line in enumerate(lines, most + 1):
            if (place := draw.randrange(seen)) < most:
                chosen[place] = line
    return iter(chosen)


def write_vocab(tok: Tokenizer, *, scores: bool) -> bytes:
    """Return the content of a `.vocab` file."""
    vocabulary = tok.spec.vocabulary
    pairs = zip(vocabulary.spelled(), vocabulary.score_list(), strict=True)
    return "".join(f"{piece}\t{score:g}\n" if scores else f"{piece}\n" for piece, score in pairs).encode()
