"""The options that `train` and `sweep` share."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import click

from vocable.cli.options import Command, Reading, combine_options
from vocable.cli.values import Choice, Count
from vocable.corpus import Corpus
from vocable.errors import UsageError, shown

_KINDS = ("char", "unigram", "bpe", "bbpe", "bytelevel", "dlib", "sp-char", "sp-word")


def _negate(name: str, option: str, text: str) -> Callable[[Command], Command]:
    return click.option(name, option, is_flag=True, flag_value=False, default=True, help=text)


superword_options = combine_options(
    click.option(
        "--superwords", default=0.0, metavar="SHARE", help="For bytelevel: let this share of merges cross words."
    ),
    click.option("--max-token-words", type=Count(), default=4, help="The most words in such a token; 4 by default."),
)

# Gives the command the options that `train_arguments` reads.
training_options = combine_options(
    click.option("--kind", type=Choice(_KINDS), help="What to train. With a preset, unigram by default."),
    _negate("--at-most", "exact_size", "Take fewer tokens if the corpus gives no more."),
    click.option("--preset", type=Choice(["icefall", "wenet"]), help="That recipe's token order, and its files."),
    click.option(
        "--memory", metavar="SIZE", help="Stay within this much memory, such as 500M, by sampling rare words."
    ),
    click.option("--word-counts", is_flag=True, help="Each line of the corpus is a word and its count."),
    click.option(
        "--special-token", "special", multiple=True, metavar="TOKEN[=ID]", help="Replaces the usual. Repeatable."
    ),
    click.option("--user-defined-symbol", "user_defined_symbols", multiple=True, metavar="TEXT", help="Repeatable."),
    click.option("--unk-token", default="<unk>", metavar="TOKEN", help="The unknown token, if not <unk>."),
    click.option(
        "--character-coverage", type=float, default=1.0, metavar="SHARE", help="Such as 0.9995. 1 by default."
    ),
    click.option("--min-count", type=int, default=1, metavar="N", help="Leave out characters that are rarer."),
    click.option(
        "--required-characters", default="", metavar="TEXT", help="Include these, even if the corpus has none."
    ),
    click.option("--byte-fallback", is_flag=True, help="Write unknown characters as bytes."),
    click.option(
        "--normalization", metavar="RULE", help="nmt_nfkc, nfkc, either with _cf, identity, or a .tsv of rules."
    ),
    click.option("--case", type=Choice(["upper", "lower", "keep"]), help="Change the case of all text."),
    click.option("--max-piece-length", type=int, metavar="N", help="In characters, or bytes for bbpe and bytelevel."),
    click.option("--split-digits", is_flag=True, help="Make each digit a token."),
    _negate("--no-split-by-script", "split_by_script", "Let a piece mix scripts."),
    _negate("--no-split-by-number", "split_by_number", "Let digits join letters."),
    _negate("--no-split-by-whitespace", "split_by_whitespace", "Let a piece span words."),
    _negate("--no-dummy-prefix", "add_dummy_prefix", "Put no space mark before the first word."),
    _negate("--keep-extra-whitespace", "remove_extra_whitespaces", "Keep runs of spaces, and those at the ends."),
    click.option("--whitespace-pieces", is_flag=True, help="Let runs of spaces be pieces."),
    click.option("--whitespace-as-suffix", is_flag=True, help="Put the space mark after a word."),
    click.option(
        "--keep-korean-spaces/--no-keep-korean-spaces",
        default=None,
        help="For bbpe: keep the boundaries of Korean words. They are kept unless the preset is icefall.",
    ),
    click.option("--pattern", metavar="REGEX", help="For bytelevel: o200k (the default), gpt2, llama3... or a regex."),
    superword_options,
    click.option("--parity", is_flag=True, help="Make the languages cost the same. They must say the same things."),
    click.option(
        "--parity-sample", multiple=True, metavar="CODE=PATH", help="Do so by this parallel text. Repeatable."
    ),
    click.option("--temperature", type=float, default=1.0, metavar="T", help="Weigh languages by size to this power."),
    click.option("--weight", "weights", multiple=True, metavar="CODE=N", help="A language's share. Repeatable."),
    click.option("--language-tags", is_flag=True, help="Add a special token like <|en|> for each language."),
)


def kind_of(options: dict[str, Any]) -> str:
    """Return the kind to train. Raises click's UsageError if the options name none."""
    if not options["kind"] and not options["preset"]:
        raise click.UsageError(f"Missing option '--kind'. Choose from {', '.join(_KINDS)}.")
    return str(options["kind"] or "unigram")


def train_arguments(sources: tuple[str, ...], reading: Reading, given: dict[str, Any]) -> tuple[Corpus, dict[str, Any]]:
    """Return the corpus, and `train`'s options for the values of the command's."""
    from vocable.training.normalization import read_rules

    options: dict[str, Any] = given | {"kind": kind_of(given), "threads": reading.jobs, "client": reading.scheduler}
    options["special_tokens"] = _parse_special_tokens(options.pop("special"))
    options["weights"] = _parse_weights(given["weights"])
    if (options["normalization"] or "").endswith(".tsv"):
        options["normalization"] = read_rules(options["normalization"])
    if sample := options.pop("parity_sample"):
        options["parity"] = reading.open(sample)
    if options["word_counts"]:
        reading = replace(reading, input_format="plain")
    return reading.open(sources), options


def _parse_weights(given: tuple[str, ...]) -> dict[str, float] | None:
    weights: dict[str, float] = {}
    for text in given:
        match = re.fullmatch(r"(.+)=([0-9]*\.?[0-9]+)", text)
        if not match or match[1] in weights:
            raise UsageError(f"--weight takes each language once, like th=0.25, not {shown(text)}")
        weights[match[1]] = float(match[2])
    return weights or None


def _parse_special_tokens(given: tuple[str, ...]) -> dict[str, int | None] | None:
    tokens: dict[str, int | None] = {}
    for text in given:
        match = re.fullmatch(r"(.+)=(-?[0-9]{1,9})", text)
        if (token := match[1] if match else text) in tokens:
            raise UsageError(f"the special token {token} is given twice")
        tokens[token] = int(match[2]) if match else None
    return tokens or None
