"""vocable run"""

import os
import signal
import sys
from pathlib import Path

import click

from vocable.cli import console
from vocable.errors import UnsupportedError, shown

_STAND_INS = Path(__file__).parents[2] / "compat" / "sentencepiece" / "stand-ins"


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True)
def command(words: tuple[str, ...]) -> None:
    """Run a command with vocable in SentencePiece's place.

    For the command and all that it starts, vocable is spm_train, spm_encode, spm_decode, spm_export_vocab
    and `import sentencepiece`. Nothing is installed or changed. The exit status is the command's, or 127
    if it is not found.

    Example:

        vocable run -- spm_encode --model=bpe.model transcripts.txt
    """
    if os.name != "posix":
        raise UnsupportedError("run needs a POSIX system. Here, use `import vocable.compat.sentencepiece as spm`.")
    # Else the search would pass over them, and find SentencePiece's own.
    if os.pathsep in str(_STAND_INS) or not os.access(_STAND_INS / "spm_train", os.X_OK):
        raise UnsupportedError(f"{_STAND_INS}: its commands must be executable, and its path free of {os.pathsep!r}")
    environment = {**os.environ, "VOCABLE_PYTHON": sys.executable}
    for name, unset in (("PATH", os.defpath), ("PYTHONPATH", "")):
        environment[name] = os.pathsep.join(filter(None, (str(_STAND_INS), os.environ.get(name, unset))))
    # Python ignores these, and the command would inherit that.
    ignored = {number: signal.signal(number, signal.SIG_DFL) for number in (signal.SIGPIPE, signal.SIGXFSZ)}
    try:
        os.execvpe(words[0], words, environment)
    except (OSError, ValueError) as error:
        for number, handler in ignored.items():
            signal.signal(number, handler)
        console.say(f"error: cannot run {shown(words[0])}: {getattr(error, 'strerror', error)}")
        raise click.exceptions.Exit(127 if isinstance(error, FileNotFoundError) else 126) from None  # as a shell does
