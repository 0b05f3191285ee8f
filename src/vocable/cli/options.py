"""The options that several commands share."""

import functools
import glob
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, TypeAlias

import click

import vocable
from vocable._io import inputs
from vocable._util.messages import format_count
from vocable.cli import console
from vocable.cli.values import Choice, Count
from vocable.corpus import FORMATS, Corpus, Languages, Monitor
from vocable.errors import shown

if TYPE_CHECKING:
    from vocable.tokenizer import Tokenizer

Command: TypeAlias = Callable[..., Any]
PATH = click.Path(readable=False, allow_dash=True)  # checks nothing, but lets the shell complete file names
output_option = click.option("-o", "--output", type=PATH, metavar="OUT", help="Write here instead of to stdout.")
jobs_option = click.option("-j", "--jobs", type=Count(), metavar="N", help="Local cores to use. All by default.")
_IN_LANGUAGE = re.compile(r"([A-Za-z][A-Za-z0-9_-]*)=(.+)")


@dataclass(frozen=True)
class Loading:
    """The values of `model_options`."""

    model_format: str | None
    table: str | None
    case: str | None
    language: str | None
    pattern: str | None
    num_languages: int
    approximate: bool
    subfolder: str | None
    ties: str | None

    def load(self, model: str) -> "Tokenizer":
        """Return the tokenizer that a MODEL argument names."""
        options: dict[str, Any] = dict(vars(self))
        return vocable.load(model, format=options.pop("model_format"), **options)


class _StderrMonitor(Monitor):
    def __init__(self, *, bar: bool, notes: bool) -> None:
        self._bar, self._notes = bar, notes

    def note(self, message: str) -> None:
        if self._notes:
            console.say(message)

    def skipped(self, message: str) -> None:
        console.say(f"skipped {message}")

    def skipped_in_all(self, count: int, first: Sequence[str]) -> None:
        console.warn(f"skipped {format_count(count, 'bad record')}")

    def progress(self, total: int | None) -> AbstractContextManager[Callable[[float], None]]:
        return console.progress("reading", total, in_bytes=True) if self._bar else super().progress(total)


@dataclass(frozen=True)
class Reading:
    """The values of `corpus_options`. Pass `jobs` and `scheduler` on as `jobs=` and `client=`."""

    input_format: str | None = None
    field: str | None = None
    encoding: str | None = None
    skip_bad: bool = False
    jobs: int | None = None
    scheduler: str | None = None

    def open(self, sources: str | Iterable[str], *, bar: bool = True, notes: bool = True) -> Corpus:
        """Return the corpus in these files, folders and globs; "-" or none at all is stdin. CODE=PATH has a language.

        It names its format (with `notes`), lists bad records and shows progress (with `bar`) on stderr.
        No output of the command may then replace one of its files.
        """
        if self.scheduler:
            import logging

            logging.disable()  # Dask logs tracebacks for a failure that is then raised, and reported once
        named: dict[str, list[str]] = {}
        for source in [sources] if isinstance(sources, str) else list(sources) or ["-"]:
            match = None if os.path.exists(source) or glob.glob(source) else _IN_LANGUAGE.fullmatch(source)
            named.setdefault(match[1] if match else "", []).append(match[2] if match else source)
        if "" in named and len(named) > 1:
            raise click.UsageError(f"{shown(named[''][0])} has no language. Write every source as CODE=PATH, or none.")
        opened = {language: self._open(paths, bar=bar, notes=notes) for language, paths in named.items()}
        return opened[""] if "" in opened else Languages(opened)

    def _open(self, paths: list[str], *, bar: bool, notes: bool) -> Corpus:
        corpus = Corpus.of_paths(
            paths,
            format=self.input_format,
            field=self.field,
            encoding=self.encoding,
            skip_bad=self.skip_bad,
            monitor=_StderrMonitor(bar=bar, notes=notes),
        )
        for path in corpus.paths:
            inputs.add(path)
        return corpus


def combine_options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Return one decorator that adds all of `options`, in this order."""
    return lambda command: functools.reduce(lambda inner, option: option(inner), reversed(options), command)


def bundle_options(name: str, kind: type[Any], *options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Return a decorator that adds `options`, and passes their values as one `kind` in the argument `name`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def bundled(**values: Any) -> Any:
            bundled_values = kind(**{field.name: values.pop(field.name) for field in fields(kind)})
            return command(**values, **{name: bundled_values})

        return combine_options(*options)(bundled)

    return decorate


def corpus_argument(command: Command) -> Command:
    """Give `command` its `sources`, which may stand alone or follow --corpus."""

    @click.argument("sources", metavar="[CORPUS]...", nargs=-1, type=PATH)
    @click.option("--corpus", type=PATH, multiple=True, metavar="CORPUS", help="Another way to name CORPUS.")
    @functools.wraps(command)
    def joined(sources: tuple[str, ...], corpus: tuple[str, ...], **values: Any) -> Any:
        if sources and corpus:  # their order would be lost
            raise click.UsageError(f"{shown(sources[0])} stands alone. Put --corpus before every source, or none.")
        return command(sources=sources or corpus, **values)

    return joined


# Gives the command `loading: Loading`.
model_options = bundle_options(
    "loading",
    Loading,
    click.option("--model-format", metavar="NAME", help="What MODEL is, if its content does not settle that."),
    click.option("--table", type=PATH, metavar="FILE", help="Take each piece's id from this symbol table."),
    click.option("--case", type=Choice(["upper", "lower", "keep"]), help="Override the model's case step."),
    click.option(
        "--language", metavar="CODE", help="The text's language: the member of a NeMo aggregate that encodes."
    ),
    click.option("--pattern", metavar="REGEX", help="How a rank file splits: a regex, or a name such as cl100k."),
    click.option("--num-languages", type=int, default=99, metavar="N", help="Whisper's languages: 99, or 100 for v3."),
    click.option("--approximate", is_flag=True, help="Encode though a model or step is missing; ids may differ."),
    click.option("--subfolder", metavar="PATH", help="Where the tokenizer is, in MODEL's folder or on the Hub."),
    click.option("--ties", metavar="RELEASE", help="sentencepiece-0.2.1: break a unigram model's ties as that does."),
)

# Gives the command `reading: Reading`.
corpus_options = bundle_options(
    "reading",
    Reading,
    click.option("--input-format", type=Choice(FORMATS), help="The corpus's format. Detected by default."),
    click.option("--field", metavar="NAME", help="The field or column with the text; a number if there is no header."),
    click.option(
        "--encoding", metavar="NAME", help="The corpus's encoding, such as gbk. By default UTF-8, or what its BOM says."
    ),
    click.option("--skip-bad", is_flag=True, help="List bad records and go on, instead of stopping at the first."),
    jobs_option,
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead of local cores."),
)

# Gives the command `cjk_words`, and the arguments of `Transcript.to_srt`.
transcript_options = combine_options(
    click.option("--cjk-words", is_flag=True, help="Give Chinese and Japanese dictionary words, not characters."),
    click.option("--line-width", type=Count(2), default=42, metavar="N", help="Columns in a subtitle's line."),
    click.option("--max-lines", type=Count(), default=2, metavar="N", help="Lines in a subtitle."),
    click.option("--pause", type=float, default=0.8, metavar="SECONDS", help="The silence that ends a subtitle."),
    click.option("--max-seconds", type=float, default=7.0, metavar="SECONDS", help="The speech in a subtitle."),
    click.option("--min-seconds", type=float, default=0.0, metavar="SECONDS", help="The least that a subtitle shows."),
    click.option("--balance", is_flag=True, help="Even out the lines of each subtitle."),
)
