"""The Tokenizer that users hold: the base tokenizer, and the methods that call the layers between.

Each of those imports its layer when it is called, so that loading and encoding stay quick to start.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, BinaryIO

from vocable._io.files import StrPath
from vocable._util.extras import LateModule
from vocable._util.public import publish
from vocable.engine.base import AllowSpecial, BaseTokenizer, Token, thread_count
from vocable.engine.decoding import Ids
from vocable.spec import Spec

if TYPE_CHECKING:
    from vocable import corpus, speech
    from vocable import export as exports
    from vocable.display import showing
    from vocable.speech import timing
else:
    corpus, speech, timing = map(LateModule, ("vocable.corpus", "vocable.speech", "vocable.speech.timing"))
    exports, showing = LateModule("vocable.export"), LateModule("vocable.display.showing")

__all__ = ["AllowSpecial", "BaseTokenizer", "Token", "Tokenizer", "thread_count"]
publish(__name__, BaseTokenizer, Token)


class Tokenizer(BaseTokenizer):
    """Turns text into ids and back. Get one from `vocable.load` or `vocable.train`.

    It never changes, may be shared by threads, survives fork, and pickles as its Spec.
    """

    def __init__(
        self, spec: Spec, replaces: Mapping[int, Sequence[int]] | None = None, moved: Mapping[int, int] | None = None
    ) -> None:
        """Compile `spec`. Raises FormatError, naming the field, if it is wrong, and LimitError past a limit."""
        super().__init__(spec)
        self._replaces = {new: list(old) for new, old in (replaces or {}).items()}
        self._moved = dict(moved or {})

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._spec, self._replaces, self._moved)

    @property
    def replaces(self) -> dict[int, list[int]]:
        """For a result of `extend`: each new id, and the old ids that its text had. Otherwise empty."""
        return self._replaces

    @property
    def moved(self) -> dict[int, int]:
        """For a result of `extend(before_special=True)`: {old id: new id} for the tokens that moved."""
        return self._moved

    def transcript(
        self,
        ids: Ids,
        times: timing.Numbers | None = None,
        ends: timing.Numbers | None = None,
        confidences: timing.Numbers | None = None,
        *,
        frame_shift: float | None = None,
        offset: float = 0.0,
        errors: str | None = None,
        cjk_words: bool = False,
    ) -> speech.Transcript:
        """Return a recognizer's ids as natural text, readable tokens and timed words. Of the special tokens only
        the unknown one stays; timestamps give `segments`, and tokens like `<|en|>` give `tags`.

        `times`, `ends` and `confidences` have one entry for each id. Times are seconds, or frames of `frame_shift`
        seconds, from `offset`. Without `ends`, a token ends where the next starts, and the last lasts one frame
        shift, or the median gap. Broken bytes are counted, and `errors` or else the family says what they become.
        A Chinese or Japanese character is a word, or with `cjk_words` a dictionary word is.
        Raises UsageError for times that are out of order or do not match the ids.
        """
        from vocable.speech.transcript.transcription import transcribe

        return transcribe(
            self,
            ids,
            times,
            ends,
            confidences,
            frame_shift=frame_shift,
            offset=offset,
            errors=errors,
            cjk_words=cjk_words,
        )

    def save(self, target: StrPath | BinaryIO) -> None:
        """Write vocable's own JSON to a path, atomically, or to a binary stream.

        Raises FileError, and UsageError for a name that means another format, such as `x.model`: use `export`.
        """
        from vocable._io.atomic import write_bytes
        from vocable._io.output_names import choose_format
        from vocable.formats.own import stored

        choose_format(target, "vocable", ["vocable"], "vocable")
        write_bytes(target, stored.write(self._spec))

    def export(self, target: StrPath | BinaryIO, format: str, *, verify: Iterable[str] = ()) -> exports.Export:
        """Write this tokenizer for another tool, and return what was proved and which steps are left to the caller.

        `format` is sentencepiece, huggingface, tiktoken, dlib, table, vocab, vocable or runtime; or transformers,
        wenet, sherpa-onnx, espnet, nemo or fairseq, for which `target` is a folder. The export is read back, and
        compared on built-in probes and on the lines of `verify`.
        Raises UnsupportedError, and writes nothing, if the format lacks a part or an id differs.
        """
        return exports.export(self, target, format, verify=verify)

    def show(self, text: str, *, allow_special: AllowSpecial = False, add_special: bool = False) -> showing.Shown:
        """Return `text` cut into tokens, which display in colour in a notebook and with rich, and print as text."""
        return showing.show(self, text, allow_special=allow_special, add_special=add_special)

    def extend(
        self,
        tokens: Iterable[str] | Tokenizer | None = None,
        *,
        special: bool = False,
        before_special: bool = False,
        corpus: corpus.CorpusLike | Mapping[str, int] | None = None,
        size: int | None = None,
        character_coverage: float = 1.0,
        threads: int | None = None,
        memory: int | str | None = None,
        client: object = None,
        progress: Callable[[float], None] | None = None,
    ) -> Tokenizer:
        """Return a tokenizer that also has `tokens`, and then tokens learned from `corpus` up to `size` in all.

        `tokens` is texts, or a tokenizer whose vocabulary is merged in. With `special`, only `allow_special` finds
        the texts. Old ids keep their meaning, but that with `before_special` the special tokens at the end move up
        behind the new ones, as the result's `moved` says. Its `replaces` has the old ids that each new id's text had.
        The last five options are `train`'s. Raises SizeError if the corpus cannot give `size`, and UsageError for
        a text that cannot be made one id, alone and in a sentence.
        """
        from vocable.counting.job import Job
        from vocable.editing.extension import extend

        job = None
        if corpus is not None:
            job = Job.of(corpus, threads=threads, memory=memory, client=client, progress=progress)
        extended = extend(
            self,
            tokens,
            job,
            size,
            special=special,
            before_special=before_special,
            character_coverage=character_coverage,
        )
        return Tokenizer(*extended)

    def prune(
        self, corpus: corpus.CorpusLike, *, size: int | None = None, threads: int | None = None, client: object = None
    ) -> tuple[Tokenizer, dict[int, int]]:
        """Return a tokenizer without what `corpus` does not need, and {old id: new id} for what it keeps.

        It cuts `corpus` as before, and keeps special tokens and bytes. With `size` it has that many tokens:
        those that the corpus needs most. Raises SizeError for a size that cannot work.
        """
        from vocable.editing.pruning import prune

        spec, new_ids = prune(self, corpus, size, threads, client)
        return Tokenizer(spec), new_ids
