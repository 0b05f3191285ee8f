"""The Tokenizer that users hold: the base tokenizer, and the methods that call the layers between.

Each of those imports its layer when it is called, so that loading and encoding stay quick to start.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

from vocable._io.files import StrPath
from vocable._util.extras import LateModule
from vocable._util.public import publish
from vocable.engine.base import AllowSpecial, BaseTokenizer, thread_count
from vocable.engine.decoding import Ids
from vocable.engine.tokens import Token

if TYPE_CHECKING:
    from vocable import chat, corpus, speech
    from vocable import export as exports
    from vocable import spec as specs
    from vocable.display import showing
    from vocable.speech import timing
else:
    corpus, speech, timing = map(LateModule, ("vocable.corpus", "vocable.speech", "vocable.speech.timing"))
    exports, showing, specs = map(LateModule, ("vocable.export", "vocable.display.showing", "vocable.spec"))
    chat = LateModule("vocable.chat")

__all__ = ["AllowSpecial", "BaseTokenizer", "Token", "Tokenizer", "thread_count"]
publish(__name__, BaseTokenizer, Token)


class Tokenizer(BaseTokenizer):
    """Turns text into ids and back. Get one from `vocable.load` or `vocable.train`.

    It never changes, may be shared by threads, survives fork, and pickles as its Spec.
    """

    def __init__(
        self,
        spec: specs.Spec,
        replaces: Mapping[int, Sequence[int]] | None = None,
        moved: Mapping[int, int] | None = None,
    ) -> None:
        """Compile a Spec.

        Args:
            spec: All that the tokenizer is.
            replaces: What the property of this name gives.
            moved: What the property of this name gives.

        Raises:
            FormatError: A field is wrong; the message names it.
            LimitError: The Spec is past a limit.

        Examples:
            >>> vocable.Tokenizer(vocable.load("whisper").spec).encode("Hello")
            [15947]
        """
        super().__init__(spec)
        self._replaces = {new: list(old) for new, old in (replaces or {}).items()}
        self._moved = dict(moved or {})

    def _open(self, data: bytes) -> None:
        super()._open(data)
        self._replaces, self._moved = {}, {}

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

    def encode_chat(
        self, messages: Sequence[Mapping[str, Any]], *, add_generation_prompt: bool = False, **variables: Any
    ) -> chat.Chat:
        """Return the `ids` of a chat in the model's own template, and the `mask` of what the assistant says.

        The template runs in jinja2's sandbox. Only it can give special tokens: one that is spelled in a message, a tool
        or a variable stays plain text. Otherwise the ids are those of transformers' `apply_chat_template`.

        Args:
            messages: Dicts with a "role" and "content", and whatever else the template reads, such as "tool_calls".
            add_generation_prompt: Whether to end with the start of the assistant's turn.
            **variables: For the template, such as `tools` as JSON schemas. `chat_template` is the name of another of
                the model's templates, or the text of one.

        Raises:
            UsageError: There is no template, or it fails on these messages.
            FormatError: The template is not valid.

        Examples:
            >>> turns = "{% for m in messages %}{{ m.role }}:{{ m.content }}<|endoftext|>{% endfor %}"
            >>> vocable.load("whisper").encode_chat([{"role": "user", "content": " Hello"}], chat_template=turns).ids
            [18088, 25, 2425, 50257]
        """
        from vocable.chat.encoding import encode_chat

        return encode_chat(self, messages, bool(add_generation_prompt), variables)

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
        """Return a recognizer's ids as natural text, readable tokens and timed words.

        `speech.Word` says what a word is and how it is timed. Words follow token order: only `decode` and `stream` copy
        Paraformer's reordering and its loss of a final `@@` piece.

        A token spelled `<|name|>` or `<name>`, such as `<|NEUTRAL|>`, `<en-US>` or `<NOISE>`, goes to `tags`. Timestamp
        tokens (`<|1.20|>`, or OWSM's `<1.20>`) give `segments`. No word runs across either. Other special tokens are
        left out, and so is the prompt after `<|startofprev|>`. The unknown token stays, as a word of its own.

        A segment that is never closed ends with its last token if there are `times`, and otherwise with its window. A
        timestamp that goes back opens a new window, and so does `<|startoftranscript|>`. If the old window ends in two
        timestamps, the new one starts at the first of them, and otherwise 30 s after the old one. `times` may start
        again in each window. Where two windows overlap, the words of the first end when those of the second start.

        Args:
            ids: The recognizer's ids, as a list, an array or a tensor.
            times: Each token's start, in order. Without it, each segment's time is shared among its tokens by their
                length. With no segments either, words have None for times.
            ends: Each token's end. Without it, a token ends where the next starts, and the last lasts one frame
                shift, or the median gap.
            confidences: One number for each token. A word gets the mean of its tokens'.
            frame_shift: The seconds in a frame. With it, `times` and `ends` count frames, and without it seconds.
            offset: Seconds to add to every time, for a chunk of a longer recording.
            errors: What broken bytes become: "replace", "ignore", "backslashreplace" or "strict". By default, byte
                BPE drops them and other tokenizers give U+FFFD.
            cjk_words: Whether Chinese and Japanese are cut into dictionary words, and not characters.

        Raises:
            IdError: An id is outside the vocabulary.
            UsageError: The times are out of order or do not match the ids, or Whisper's prompt shows that
                `num_languages` is wrong.
            BrokenTextError: The bytes are not UTF-8, and `errors` is "strict".
            MissingExtraError: Dictionary words are needed, and icu4py is not installed.

        Examples:
            >>> tok = vocable.train(["hi you"], kind="char")
            >>> result = tok.transcript(tok.encode("hi you"), range(6), frame_shift=0.5)
            >>> [(word.text, word.start, word.end) for word in result.words]
            [('hi', 0.0, 1.0), ('you', 1.5, 3.0)]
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
        """Write vocable's own JSON.

        Args:
            target: A path, which is written atomically, or a binary stream.

        Raises:
            FileError: It cannot be written.
            UsageError: The name means another format, such as `x.model`: use `export`.

        Examples:
            >>> vocable.train(["hello"], kind="char").save("model.json")
            >>> vocable.load("model.json").text2tokens("he")
            ['h', 'e']
        """
        from vocable._io.atomic import write_bytes
        from vocable._io.output_names import choose_format
        from vocable.formats.own import stored

        choose_format(target, "vocable", ["vocable"], "vocable")
        write_bytes(target, stored.write(self._spec))

    def export(self, target: StrPath | BinaryIO, format: str, *, verify: Iterable[str] = ()) -> exports.Export:
        """Write this tokenizer for another tool, and return what was proved and which steps are left to the caller.

        The export is read back, and compared with this tokenizer on built-in probes.

        Args:
            target: A path or a binary stream. For transformers and the toolkits, a folder.
            format: sentencepiece, huggingface, tiktoken, dlib, table, vocab, gguf, vocable or runtime; or transformers,
                wenet, sherpa-onnx, espnet, nemo or fairseq.
            verify: More lines to compare on.

        Raises:
            UnsupportedError: The format lacks a part, or an id differs. Nothing is written.

        Examples:
            >>> tok = vocable.train(["hello"], kind="char")
            >>> tok.export("tokenizer.json", "huggingface", verify=["hell"]).verified
            1
        """
        return exports.export(self, target, format, verify=verify)

    def show(self, text: str, *, allow_special: AllowSpecial = False, add_special: bool = False) -> showing.Shown:
        """Return `text` cut into tokens, which display in colour in a notebook and with rich, and print as text.

        Args:
            text: The text.
            allow_special: As for `encode`.
            add_special: As for `encode`.

        Examples:
            >>> "world" in str(vocable.load("whisper").show("Hello world"))
            True
        """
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
        superwords: float = 0.0,
        max_token_words: int = 4,
        threads: int | None = None,
        memory: int | str | None = None,
        client: object = None,
        progress: Callable[[float], None] | None = None,
    ) -> Tokenizer:
        """Return a tokenizer that also has `tokens`, and then tokens learned from `corpus` up to `size` in all.

        New ids follow all old ones, special tokens included, so old ids keep their meaning. A format that cannot hold
        that order, such as dlib's, refuses the export; vocable's own holds it. The result's `replaces` maps each new id
        to the old ids that its text had.

        A given token is normalized like any text. A leading space or `▁` makes it start a word, and one that is already
        there adds nothing. Each is checked to encode as one id, alone and between two words. In text without spaces, an
        old BPE merge can still join its first or last character to a neighbour.

        | model | what a given token becomes |
        |---|---|
        | unigram | a piece, scored so that it beats the pieces that it replaces |
        | BPE | merges after all the old ones, which may add tokens on the way |
        | SentencePiece BPE | the same, or a user-defined piece if an old merge would take its first letter |
        | byte-level BPE | merges, and also the token with a space in front |
        | characters, words, WordPiece | one more entry |
        | WeNet with non-language symbols | one more of them, if it is shaped like one |
        | any, if the pre-tokenizer cuts it or the check fails | an added token, matched before anything else |

        From a corpus, missing characters come first. Then unigram learns pieces beside the old ones, whose scores stay
        fixed, BPE goes on merging, and word models and WordPiece take whole words. BPE with a word-end suffix, such as
        CLIP's, takes only given tokens.

        Merging adds another tokenizer's tokens, special ones too, and keeps this one's normalizer and pre-tokenizer.
        The two may be of different kinds. Unigram pieces keep their scores, unless old pieces would hide them, and BPE
        gains the merges that lead to each token. Tokens that the pre-tokenizer would cut are left out, with a warning.

        Args:
            tokens: The texts to add, or a tokenizer whose vocabulary is merged in.
            special: Add the texts as special tokens, which only `allow_special` finds. In a SentencePiece model they
                are control pieces.
            before_special: Put the new tokens before the special tokens that end the vocabulary, as Whisper needs.
                Those move up, and the result's `moved` is `{old id: new id}`. In the command's map, a token that
                moved has its one old id. If the special tokens come first, nothing moves.
            corpus: A corpus to learn tokens from, or `{text: count}`.
            size: The new total number of tokens, with `corpus`.
            character_coverage: The share of the corpus's characters to cover. Below 1, the rarest are left out.
            superwords: For byte-level BPE, the share of the new merges that may cross words. Text is then split only
                around digits, so it gets other ids than before, although each old id keeps its meaning.
            max_token_words: The most words in such a token.
            threads: The number of cores to use; all by default.
            memory: A cap on memory, as in `train`.
            client: A Dask client or a scheduler's address, for counting the words.
            progress: A function to call with the share of the learning that is done.

        Raises:
            SizeError: The corpus cannot give `size`, or its missing characters do not fit.
            UsageError: A text cannot be made one id, alone and in a sentence.

        Examples:
            >>> tok = vocable.train(["hello world"], kind="char")
            >>> tok.extend(["é"]).encode("é") == [tok.vocab_size()]
            True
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
            superwords=superwords,
            max_token_words=max_token_words,
        )
        return Tokenizer(*extended)

    def prune(
        self, corpus: corpus.CorpusLike, *, size: int | None = None, threads: int | None = None, client: object = None
    ) -> tuple[Tokenizer, dict[int, int]]:
        """Return a tokenizer without the tokens that `corpus` does not need.

        Without `size`, the result tokenizes `corpus` exactly as before. It keeps special, user-defined and byte tokens,
        the merges that kept tokens need, and for unigram their characters. Other characters become unknown, unless byte
        tokens stand in. Subword models keep every character of the corpus that they had.

        Args:
            corpus: The text that the result must cover.
            size: The number of tokens to keep. Unused tokens fill it up, or those that save the fewest tokens go.
            threads: The number of cores to use; all by default.
            client: A Dask client or a scheduler's address, for reading the corpus.

        Returns:
            The new tokenizer, and `{old id: new id}` for the tokens that it keeps.

        Raises:
            SizeError: `size` cannot work.

        Examples:
            >>> tok = vocable.train(["hello world"], kind="char")
            >>> small, new_ids = tok.prune(["hello"])
            >>> small.encode("hello") == [new_ids[i] for i in tok.encode("hello")]
            True
        """
        from vocable.editing.pruning import prune

        spec, new_ids = prune(self, corpus, size, threads, client)
        return Tokenizer(spec), new_ids
