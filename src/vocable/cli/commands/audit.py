"""vocable audit"""

import click

from vocable.cli.options import PATH, Loading, Reading, corpus_argument, corpus_options, model_options
from vocable.cli.reporting import Reporting, report_options


@click.command()
@click.argument("model", type=PATH)
@corpus_argument
@click.option("--strict", is_flag=True, help="Exit with status 1 if any text is lost, or the corpus is empty.")
@report_options
@model_options
@corpus_options
def command(
    model: str, sources: tuple[str, ...], strict: bool, reporting: Reporting, loading: Loading, reading: Reading
) -> None:
    """Report what a vocabulary loses on a corpus.

    That is unknown and dropped text and its likely fix, lines that do not round-trip, unused and rare
    tokens, tokens by script, line lengths, and utterances too short for CTC. CORPUS is stdin by default.

    Example:

        vocable audit bpe.model text --strict --html audit.html
    """
    from vocable.reports import audit

    tokenizer, corpus = loading.load(model), reading.open(sources)
    with reporting.open() as deliver:
        found = audit(tokenizer, corpus, name=model, **reporting.list_arguments(reading))
        deliver(found)
    if strict and (found.has_loss or not found.lines):
        raise click.ClickException(f"--strict: {'text is lost' if found.lines else 'the corpus is empty'}")
