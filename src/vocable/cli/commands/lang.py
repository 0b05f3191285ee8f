"""vocable lang"""

from itertools import islice

import click

from vocable._io.atomic import write_together
from vocable._util.messages import format_count
from vocable.cli import console
from vocable.cli.options import PATH, Loading, Reading, corpus_argument, corpus_options, model_options
from vocable.corpus import Block, map_blocks
from vocable.errors import shown

_MOST_LISTED = 20


@click.command()
@click.argument("model", type=PATH)
@corpus_argument
@click.option("--words", type=PATH, metavar="FILE", help="One word a line, or a words.txt whose ids are kept.")
@click.option("--lexicon", type=PATH, metavar="FILE", help="Pronounce the words with these 'word unit unit' lines.")
@click.option("-o", "--output", type=PATH, required=True, metavar="DIR", help="The folder to write.")
@click.option("--split-cjk", is_flag=True, help="Take each CJK character of the corpus as a word.")
@click.option("--oov", default="<UNK>", show_default=True, metavar="WORD", help="What stands for every other word.")
@click.option("--fst/--no-fst", default=None, help="Write the binary FSTs. By default, if kaldifst is installed.")
@click.option("--report", type=PATH, metavar="FILE", help="List here every word that is unknown or left out.")
@model_options
@corpus_options
def command(
    model: str,
    words: str | None,
    sources: tuple[str, ...],
    lexicon: str | None,
    output: str,
    split_cjk: bool,
    oov: str,
    fst: bool | None,
    report: str | None,
    loading: Loading,
    reading: Reading,
) -> None:
    """Write a lang dir: token and word tables, lexicons, and their FSTs.

    The words come from CORPUS, from --words, or from --lexicon alone.

    Example:

        vocable lang bpe.model text --split-cjk -o lang
    """
    from vocable.speech import write_lang

    if (words is not None and sources) or (words is None and not sources and not lexicon):
        raise click.UsageError("give either --words FILE or a CORPUS, or only a --lexicon")
    if not sources and (split_cjk or reading != Reading()):
        raise click.UsageError("--split-cjk and the options for reading a corpus apply to CORPUS, not to --words")
    tokenizer = loading.load(model)
    found: set[str] = set()
    if sources:
        corpus = reading.open(sources)
        for part in map_blocks(_collect_words, corpus, split_cjk, jobs=reading.jobs, client=reading.scheduler):
            found |= part
    with write_together():
        listed = found if sources else "/dev/stdin" if words == "-" else words
        lang = write_lang(tokenizer, listed, output, oov=oov, fst=fst, model=model, lexicon=lexicon)
        faults = {word: f"is spelled with the unknown token: {why}" for word, why in lang.unknown.items()}
        faults |= {word: f"is left out of the lexicon: {why}" for word, why in lang.left_out.items()}
        if report:
            with console.output(report) as file:
                file.write("".join(f"{word}\t{fault}\n" for word, fault in faults.items()).encode())
    for word, fault in islice(faults.items(), _MOST_LISTED):
        console.warn(f"{shown(word)} {fault}")
    if len(faults) > _MOST_LISTED:
        rest = format_count(len(faults) - _MOST_LISTED, "more word")
        console.warn(f"and {rest}; " + (f"see {report}" if report else "--report FILE lists them all"))
    console.say(f"{output}: {format_count(lang.entries, 'word')} in the lexicon; wrote {', '.join(lang.files)}")


def _collect_words(block: Block, split_cjk: bool) -> set[str]:
    from vocable.speech.words import word_pattern

    text = block.data.decode()
    return set(word_pattern().findall(text) if split_cjk else text.split())
