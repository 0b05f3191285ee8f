"""vocable extend"""

import click

import vocable
from vocable._io.files import read_lines
from vocable._util.messages import format_count
from vocable.cli import console, saving
from vocable.cli.options import PATH, Loading, Reading, corpus_argument, corpus_options, model_options
from vocable.cli.training_options import superword_options
from vocable.cli.values import Count
from vocable.errors import FormatError


@click.command()
@click.argument("model", type=PATH)
@corpus_argument
@click.option("--tokens", "listed", type=PATH, metavar="FILE", help="Add these tokens, one a line. ▁ starts a word.")
@click.option("--special", is_flag=True, help="The tokens of --tokens are special: plain text never gives them.")
@click.option("--merge", type=PATH, metavar="MODEL", help="Add the tokens of this other tokenizer.")
@click.option("--before-special", is_flag=True, help="Put new tokens before the special ones, as Whisper needs.")
@click.option(
    "--vocab-size", "--size", "size", type=Count(), metavar="N", help="The new total, when learning from CORPUS."
)
@click.option("--character-coverage", default=1.0, metavar="SHARE", help="Leave the rarest characters unknown.")
@click.option("--memory", metavar="SIZE", help="Stay within this much memory, such as 500M, by sampling rare words.")
@superword_options
@saving.output_options
@click.option("--map", "map_path", type=PATH, metavar="FILE", help="Write the JSON of ids here, and not to stdout.")
@model_options
@corpus_options
def command(
    model: str,
    listed: str | None,
    special: bool,
    merge: str | None,
    before_special: bool,
    sources: tuple[str, ...],
    size: int | None,
    character_coverage: float,
    superwords: float,
    max_token_words: int,
    memory: str | None,
    output: str,
    to: str | None,
    map_path: str | None,
    loading: Loading,
    reading: Reading,
) -> None:
    """Add tokens to a vocabulary. Old ids keep their meaning, but for those that --before-special moves.

    Prints, as JSON, each new id with the old ids that it replaces. A token that moved has its one old id.

    New tokens come from a list, from another tokenizer, or are learned from CORPUS.

    Example:

        vocable extend bpe.model text --size 420 -o larger.model
    """
    if not listed and not merge and not sources:
        raise click.UsageError("Pass --tokens FILE, --merge MODEL, or CORPUS and --size N.")
    if listed and merge:
        raise click.UsageError("Pass --tokens or --merge, and then extend the result with the other.")
    tokens = _read_tokens(listed) if listed else vocable.load(merge) if merge else None
    corpus = reading.open(sources) if sources else None
    old = loading.load(model)
    to = saving.check_outputs(old, output, to, map_path)
    with console.progress("learning", 1) as update:
        new = old.extend(
            tokens,
            special=special,
            before_special=before_special,
            corpus=corpus,
            size=size,
            character_coverage=character_coverage,
            superwords=superwords,
            max_token_words=max_token_words,
            threads=reading.jobs,
            memory=memory,
            client=reading.scheduler,
            progress=update,
        )
    ids = new.replaces | {now: [was] for was, now in new.moved.items()}
    saving.save_with_map(new, output, to, ids, map_path)
    console.say(f"added {format_count(len(new.replaces), 'token')} to {old.vocab_size():,}")


def _read_tokens(path: str) -> list[str]:
    # Spaces at the ends of a line are too easy to leave there by accident.
    lines = [line.strip(" \t") for line in read_lines(path)]
    for number, line in enumerate(lines, 1):
        if "\t" in line:
            raise FormatError(f"{path}:{number}: expected one token a line, but found a tab. Leave out other columns.")
    if not any(lines):
        raise FormatError(f"{path}: there are no tokens in it")
    return list(filter(None, lines))
