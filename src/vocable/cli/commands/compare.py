"""vocable compare"""

import click

from vocable.cli.options import PATH, Loading, Reading, corpus_options, model_options
from vocable.cli.reporting import Reporting, report_options


@click.command()
@click.argument("models", metavar="MODEL MODEL...", nargs=-1, required=True, type=PATH)
@click.option(
    "--corpus",
    "sources",
    multiple=True,
    type=PATH,
    metavar="CORPUS",
    help="A file, folder or quoted glob; may be repeated. By default, stdin.",
)
@report_options
@model_options
@corpus_options
def command(
    models: tuple[str, ...], sources: tuple[str, ...], reporting: Reporting, loading: Loading, reading: Reading
) -> None:
    """Set vocabularies side by side on one corpus.

    The corpus is read once. Options for a model apply to every MODEL.

    Example:

        vocable compare bpe.model units.txt --corpus text
    """
    from vocable.reports import compare

    if len(models) < 2:
        raise click.UsageError("compare needs two models or more. For one, use: vocable audit")
    names = [model if models.index(model) == at else f"{model} ({at + 1})" for at, model in enumerate(models)]
    tokenizers, corpus = dict(zip(names, map(loading.load, models), strict=True)), reading.open(sources)
    with reporting.open() as deliver:
        deliver(compare(tokenizers, corpus, **reporting.list_arguments(reading)))
