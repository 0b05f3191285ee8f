"""vocable show"""

import click

from vocable.cli.options import PATH, Loading, Reading, model_options
from vocable.cli.reporting import print_document


@click.command()
@click.argument("model", type=PATH)
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("--allow-special", is_flag=True, help="Turn special tokens spelled in the text into their ids.")
@click.option("--add-special", is_flag=True, help="Put the model's template, such as [CLS] ... [SEP], around it.")
@model_options
def command(model: str, words: tuple[str, ...], loading: Loading, **options: bool) -> None:
    """Say what a model is, and how it cuts a text.

    With - as TEXT, each line of stdin is shown.

    Example:

        vocable show bpe.model "turn on bluetooth"
    """
    from vocable.display.document import Document, Sentence
    from vocable.display.showing import describe

    tokenizer = loading.load(model)
    print_document(describe(tokenizer, model))
    texts = Reading(input_format="plain").open("-", bar=False, notes=False) if words == ("-",) else [" ".join(words)]
    for text in texts if words else ():
        print_document(Document("", [Sentence(""), *tokenizer.show(text, **options).document().parts]))
