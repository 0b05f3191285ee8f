"""vocable prune"""

import click

from vocable._util.messages import format_count
from vocable.cli import console, saving
from vocable.cli.options import PATH, Loading, Reading, corpus_argument, corpus_options, model_options
from vocable.cli.values import Count


@click.command()
@click.argument("model", type=PATH)
@corpus_argument
@click.option(
    "--vocab-size", "--size", "size", type=Count(), metavar="N", help="Keep this many: those the corpus needs most."
)
@saving.output_options
@click.option("--map", "map_path", type=PATH, metavar="FILE", help="Write the JSON of ids here, and not to stdout.")
@model_options
@corpus_options
def command(
    model: str,
    sources: tuple[str, ...],
    size: int | None,
    output: str,
    to: str | None,
    map_path: str | None,
    loading: Loading,
    reading: Reading,
) -> None:
    """Drop the tokens that a corpus does not need.

    Prints, as JSON, each old id that is kept with its new id.

    Example:

        vocable prune bpe.model text -o smaller.model --map ids.json
    """
    corpus = reading.open(sources)
    old = loading.load(model)
    to = saving.check_outputs(old, output, to, map_path)
    new, new_ids = old.prune(corpus, size=size, threads=reading.jobs, client=reading.scheduler)
    saving.save_with_map(new, output, to, new_ids, map_path)
    console.say(f"dropped {format_count(old.vocab_size() - new.vocab_size(), 'token')} of {old.vocab_size():,}")
