"""The base tokenizer: encoding, decoding and streams. The layers below `vocable.Tokenizer` work on this."""

from __future__ import annotations

import operator
import os
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from vocable import patterns
from vocable._io.files import StrPath, read_utf8
from vocable._native import _core
from vocable._util.extras import LateModule
from vocable._util.options import option
from vocable.engine import caching
from vocable.engine.decoding import Ids, Spacing, Stream
from vocable.engine.tokens import Token
from vocable.errors import FormatError, UsageError, WrongTypeError, shown

# A tokenizer from a .vocable file encodes and decodes without these, which take longer to import than it to open.
if TYPE_CHECKING:
    from vocable import spec as specs
    from vocable import vocabulary as vocabularies
    from vocable.engine import batch as batches
    from vocable.engine import compiler, packing
else:
    specs, vocabularies = LateModule("vocable.spec"), LateModule("vocable.vocabulary")
    batches, compiler, packing = map(LateModule, ("vocable.batch", "vocable.engine.compiler", "vocable.engine.packing"))

_NO_ID = -1
AllowSpecial: TypeAlias = bool | Collection[str]  # all special tokens or none, or only those listed


def thread_count(threads: int | None) -> int:
    """Return the number of threads that a `threads` argument means.

    Args:
        threads: A number, or None for the cores that this process may use.

    Raises:
        UsageError: It is under 1.

    Examples:
        >>> thread_count(2)
        2
    """
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not isinstance(threads, int) or threads < 1:
        raise UsageError(f"threads must be 1 or more, or None for all cores, not {shown(threads)}")
    return min(threads, 1024)


class BaseTokenizer:
    """Turns text into ids and back. `Tokenizer` adds the methods that save, change and show it.

    It never changes, may be shared by threads, survives fork, and pickles as its Spec.
    Wherever text is taken, a lone surrogate is read as U+FFFD, and anything but `str` raises WrongTypeError.
    Wherever ids are taken, they may be a sequence, a numpy array or a CPU tensor; a bad one raises IdError.
    """

    def __init__(self, spec: specs.Spec) -> None:
        """Compile a Spec.

        Args:
            spec: All that the tokenizer is.

        Raises:
            FormatError: A field is wrong; the message names it.
            LimitError: The Spec is past a limit.

        Examples:
            >>> vocable.tokenizer.BaseTokenizer(vocable.load("whisper").spec).encode("Hello")
            [15947]
        """
        caching.read_environment()
        self._adopt(*compiler.compile_spec(spec), lambda: spec)

    def _open(self, data: bytes) -> None:
        """Do as the constructor does, for the bytes of a .vocable file. The Spec is unpacked when it is asked for."""
        caching.read_environment()
        native = _core.Spec.of_file(data)
        get_spec = cache(lambda: packing.unpack_file(data))
        self._adopt(_core.Encoder(native, patterns.regex_matcher, []), _core.Decoder(native), get_spec)

    def _adopt(self, encoder: _core.Encoder, decoder: _core.Decoder, get_spec: Callable[[], specs.Spec]) -> None:
        self._encoder, self._decoder, self._get_spec = encoder, decoder, get_spec
        encoder.pickles_as = decoder.pickles_as = lambda: (BaseTokenizer, (get_spec(),))
        # The native callables shadow the methods, so that a call on one utterance runs no Python frame.
        for name, owner in (("encode", self._encoder), ("tokenize", self._encoder), ("decode", self._decoder)):
            if getattr(type(self), name) is getattr(BaseTokenizer, name):
                vars(self)[name] = getattr(owner, name)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._spec,)

    def __repr__(self) -> str:
        return f"<Tokenizer: {self._spec.family}, {self.vocab_size()} tokens>"

    # What it is

    @cached_property
    def _spec(self) -> specs.Spec:
        return self._get_spec()

    @property
    def spec(self) -> specs.Spec:
        """All that this tokenizer is, as plain data."""
        return self._spec

    @property
    def unknown_id(self) -> int | None:
        """The id that unknown text gets, if the vocabulary has one."""
        return None if self._spec.unknown.id == _NO_ID else self._spec.unknown.id

    @property
    def blank_id(self) -> int | None:
        """The blank of CTC or a transducer, if the files name one. NeMo's is no token, and equals `id_limit()`."""
        return dict(self._spec.roles).get("blank")

    @property
    def bos_id(self) -> int | None:
        """The id that starts a sequence, if the files name one."""
        return dict(self._spec.roles).get("bos")

    @property
    def eos_id(self) -> int | None:
        """The id that ends a sequence, if the files name one."""
        return dict(self._spec.roles).get("eos")

    @property
    def pad_id(self) -> int | None:
        """The id that pads a batch, if the files name one."""
        return dict(self._spec.roles).get("pad")

    @cached_property
    def symbol_table(self) -> dict[str, int]:
        """{token: id}. A spelling that two ids share maps to the one that encoding gives."""
        vocabulary = self._spec.vocabulary
        table: dict[str, int] = {}
        for token_id, (token, kind) in enumerate(zip(self._token_strings, vocabulary.kinds, strict=True)):
            if kind != vocabularies.Kind.GAP and not (kind == vocabularies.Kind.UNUSED and token in table):
                table[token] = token_id
        return table

    @cached_property
    def special_ids(self) -> dict[str, int]:
        """{token: id} for the tokens that `skip_special=True` drops."""
        return {self._spec.vocabulary.token(token_id): token_id for token_id in self._spec.special}

    @cached_property
    def _token_strings(self) -> list[str]:
        return self._spec.vocabulary.spelled()

    @cached_property
    def _pipeline(self) -> _core.Pipeline:
        return compiler.compile_steps(self._spec.steps)

    @cached_property
    def _unspaced_ranges(self) -> specs.Ranges:
        """A decoded space between two of these characters was added by the tokenizer, not by the writer."""
        return tuple(self._decoder.unspaced_ranges())

    def vocab_size(self) -> int:
        """Return the number of tokens. Where ids have gaps, `id_limit` is larger.

        Examples:
            >>> vocable.load("whisper").vocab_size()
            51865
        """
        return self.id_limit() - self._spec.vocabulary.kinds.count(vocabularies.Kind.GAP)

    def id_limit(self) -> int:
        """Return the highest id plus one: the rows that an embedding table needs.

        Examples:
            >>> vocable.load("whisper").id_limit()
            51865
        """
        return len(self._spec.vocabulary)

    # Text to ids

    def encode(
        self, text: str, *, allow_special: AllowSpecial = False, add_special: bool = False, continuation: bool = False
    ) -> list[int]:
        """Return the ids of `text`: the same that the file's own tool gives. Nothing is padded or cut short.

        Args:
            text: The text.
            allow_special: Whether special tokens that are spelled in the text become their ids: all for True, or only
                those in a set. Otherwise they are plain text, so that a user's input cannot end a prompt.
            add_special: Whether the file's template, such as `[CLS] ... [SEP]`, goes around the ids.
            continuation: Whether the text goes on from an earlier one. No `▁` or space is then put in front of it, and
                a space that it starts with is kept.

        Raises:
            UnsupportedError: The table only decodes, or the text is unknown and the file's own tool fails on it.
            UsageError: `allow_special` names a token that is not special.

        Examples:
            >>> tok = vocable.load("whisper")
            >>> tok.encode("Hello world")
            [15947, 1002]
            >>> tok.encode("Hello<|endoftext|>", allow_special=True)
            [15947, 50257]
        """
        return self._encoder.encode(
            text, allow_special=allow_special, add_special=add_special, continuation=continuation
        )

    def encode_batch(
        self,
        texts: Iterable[str],
        *,
        threads: int | None = None,
        allow_special: AllowSpecial = False,
        add_special: bool = False,
        loss: bool = False,
        positions: bool = False,
    ) -> batches.Batch:
        """Return `encode` of each text, worked out on several cores without the GIL.

        Args:
            texts: The texts. An Arrow array of strings, such as a column of pyarrow or polars, is read in place.
            threads: The cores to use; all by default.
            allow_special: As for `encode`.
            add_special: As for `encode`.
            loss: Whether the result's `loss` says which text became unknown or was dropped.
            positions: Whether the result has `char_spans` and `word_ids`, which takes several times as long.

        Examples:
            >>> vocable.load("whisper").encode_batch(["Hello world", "Hello"]).tolist()
            [[15947, 1002], [15947]]
        """
        options = thread_count(threads), allow_special, bool(add_special), bool(loss)
        if type(texts) is not list and hasattr(type(texts), "columns"):  # pandas would give the names of its columns
            raise WrongTypeError("encode_batch needs one column of a table, such as table['text'], not the table")
        is_arrow = type(texts) is not list and not positions and _is_arrow(texts)
        if (result := self._encoder.encode_arrow(texts, *options) if is_arrow else None) is None:
            if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
                raise WrongTypeError(f"encode_batch needs a list of str, not {shown(texts)}. For one text, use encode.")
            listed = texts if type(texts) is list else _to_list(texts)
            if positions:
                lost = self._encoder.encode_batch(listed, *options)[1] if loss else None
                result = self._encoder.locate_batch(listed, *options[:3], None, []), lost
            else:
                result = self._encoder.encode_batch(listed, *options)
        rows, lost = result
        return batches.Batch(rows, batches.Loss(*lost) if lost else None)

    def encode_lines(
        self,
        data: bytes,
        *,
        threads: int | None = None,
        allow_special: AllowSpecial = False,
        add_special: bool = False,
        loss: bool = False,
    ) -> batches.Batch:
        r"""Return `encode_batch` of the lines of `data`, without making a `str` of each.

        Args:
            data: UTF-8. Lines end at LF or CRLF; the last may have neither.
            threads: The cores to use; all by default.
            allow_special: As for `encode`.
            add_special: As for `encode`.
            loss: Whether the result's `loss` says which text became unknown or was dropped.

        Raises:
            FormatError: A line is not UTF-8; the message names it.

        Examples:
            >>> vocable.load("whisper").encode_lines(b"Hello world\nHello").tolist()
            [[15947, 1002], [15947]]
        """
        if not isinstance(data, bytes):
            raise WrongTypeError(f"encode_lines needs bytes, not {shown(data)}")
        options = allow_special, bool(add_special), bool(loss)
        rows, lost = self._encoder.encode_lines(data, thread_count(threads), *options)
        return batches.Batch(rows, batches.Loss(*lost) if lost else None)

    def encode_file(
        self,
        path: StrPath,
        *,
        encoding: str | None = None,
        threads: int | None = None,
        allow_special: AllowSpecial = False,
        add_special: bool = False,
        loss: bool = False,
    ) -> batches.Batch:
        """Return `encode_lines` of a file with a text on each line. A blank line gives an empty row.

        The file is read whole. For a corpus in any other layout, or one that would not fit in memory, see
        `vocable.corpus`.

        Args:
            path: The file, which may be compressed.
            encoding: Needed unless it is UTF-8 or has a byte order mark.
            threads: The cores to use; all by default.
            allow_special: As for `encode`.
            add_special: As for `encode`.
            loss: Whether the result's `loss` says which text became unknown or was dropped.

        Raises:
            FileError: The file cannot be read, or shrinks meanwhile.
            FormatError: A line is not in the encoding; the message names it.

        Examples:
            >>> from pathlib import Path
            >>> _ = Path("lines.txt").write_text("Hello world")
            >>> vocable.load("whisper").encode_file("lines.txt").tolist()
            [[15947, 1002]]
        """
        if not isinstance(path, str | os.PathLike):
            raise WrongTypeError(f"encode_file needs a path, not {shown(path)}")
        threads = thread_count(threads)
        data = read_utf8(path, encoding, threads)
        try:
            rows, lost = self._encoder.encode_lines(data, threads, allow_special, bool(add_special), bool(loss))
        except FormatError as error:
            hint = f"Name the file's encoding, with {option('encoding')}."
            raise FormatError(f"{os.fspath(path)}: {error}. {hint}") from None
        return batches.Batch(rows, batches.Loss(*lost) if lost else None)

    def explain(self, text: str, *, allow_special: AllowSpecial = False, add_special: bool = False) -> list[Token]:
        """Return each token of `text` with its spelling, id, place and loss. Dropped text is listed too.

        Args:
            text: The text.
            allow_special: As for `encode`.
            add_special: As for `encode`.

        Examples:
            >>> vocable.load("whisper").explain("Hello world")[1]
            Token(text='Ġworld', id=1002, start=5, end=11, loss=None)
        """
        spelled = self._token_strings
        return [
            Token(spelled[token_id], token_id, start, end, None)
            if lost is None
            else Token(lost, token_id, start, end, "unknown")
            if token_id != _NO_ID
            else Token(lost, None, start, end, "dropped")
            for token_id, start, end, lost in self._encoder.trace(text, allow_special, bool(add_special))
        ]

    def encode_with_offsets(
        self, text: str, *, allow_special: AllowSpecial = False, add_special: bool = False
    ) -> tuple[list[int], list[tuple[int, int]]]:
        """Return the ids, and for each the (start, end) in characters of `text` that it came from.

        Offsets reach through normalization. Tokens that share a character each span all of it. A token that stands for
        no text, such as a `▁` put in front, is empty.

        Args:
            text: The text.
            allow_special: As for `encode`.
            add_special: As for `encode`.

        Examples:
            >>> vocable.load("whisper").encode_with_offsets("Hello world")
            ([15947, 1002], [(0, 5), (5, 11)])
        """
        if self._spec.unknown.refuse:
            self._encoder.encode(text, allow_special=allow_special)  # which raises where a trace would leave text out
        kept = [token for token in self._encoder.trace(text, allow_special, bool(add_special)) if token[0] != _NO_ID]
        return [token[0] for token in kept], [token[1:3] for token in kept]

    def count(self, text: str, *, allow_special: AllowSpecial = False, add_special: bool = False) -> int:
        """Return the length of what `encode` gives, without building the list.

        Args:
            text: The text.
            allow_special: As for `encode`.
            add_special: As for `encode`.

        Examples:
            >>> vocable.load("whisper").count("Hello world")
            2
        """
        return self._encoder.count(text, allow_special, bool(add_special))

    def chunks(self, text: str, size: int, *, overlap: int = 0) -> list[str]:
        """Return `text` in slices that each have at most `size` tokens when encoded alone. No character is cut.

        Args:
            text: The text.
            size: The most tokens in a slice.
            overlap: Each slice starts with up to this many tokens of the one before. With 0, they join to `text`.

        Raises:
            UsageError: `overlap` is not from 0 to under `size`, or one character has more than `size` tokens.

        Examples:
            >>> vocable.load("whisper").chunks("one two three", 2)
            ['one two', ' three']
        """
        for name, value in (("size", size), ("overlap", overlap)):
            if not hasattr(value, "__index__"):
                raise WrongTypeError(f"{name} must be a whole number, not {shown(value)}")
        if not 0 <= overlap < size:
            raise UsageError(f"size must be over overlap, which is 0 or more, but they are {size} and {overlap}")
        starts = sorted(start for start, _ in self.encode_with_offsets(text)[1])
        return _slice_text(text, starts, self.count, operator.index(size), operator.index(overlap))

    def sample(self, text: str, *, seed: int, alpha: float | None = None, dropout: float | None = None) -> list[int]:
        """Return a random segmentation of `text`, the same for the same seed. Only unigram and BPE models have several.

        Args:
            text: The text.
            seed: Any integer.
            alpha: A unigram model draws a path with a chance in proportion to its probability to this power; 0.1 by
                default.
            dropout: BPE skips each merge with this chance; 0.1 by default.

        Raises:
            UsageError: The family does not have this option.

        Examples:
            >>> vocable.load("whisper").sample("Hi", seed=0, dropout=1)
            [39, 72]
        """
        return self._encoder.sample(text, *self._check_sampling(seed, alpha, dropout))[1]

    def sample_tokens(
        self, text: str, *, seed: int, alpha: float | None = None, dropout: float | None = None
    ) -> list[str]:
        """Return what `sample` draws, spelled as `text2tokens` spells it.

        Args:
            text: The text.
            seed: As for `sample`.
            alpha: As for `sample`.
            dropout: As for `sample`.

        Examples:
            >>> vocable.load("whisper").sample_tokens("Hi", seed=0, dropout=1)
            ['H', 'i']
        """
        return self._encoder.sample(text, *self._check_sampling(seed, alpha, dropout))[0]

    def _check_sampling(self, seed: int, alpha: float | None, dropout: float | None) -> tuple[int, float]:
        segmenter = self._spec.segmenter
        for name, value, owner, most in (("alpha", alpha, specs.Unigram, 1e6), ("dropout", dropout, specs.Bpe, 1)):
            if value is not None and not isinstance(segmenter, owner):
                raise UsageError(f"{name} is for {owner.__name__} models, and this is {type(segmenter).__name__}")
            if value is not None and not (hasattr(value, "__float__") and 0 <= value <= most):
                raise UsageError(f"{name} must be a number from 0 to {most:g}, not {shown(value)}")
        if not hasattr(seed, "__index__"):
            raise WrongTypeError(f"seed must be an integer, not {shown(seed)}")
        return operator.index(seed) % 2**64, float(next(v for v in (alpha, dropout, 0.1) if v is not None))

    def spans(self, text: str, *, allow_special: AllowSpecial = False) -> list[str]:
        """Return `text` as the model gets it: the normalized pre-tokens, with added tokens in their places.

        Args:
            text: The text.
            allow_special: As for `encode`.

        Examples:
            >>> vocable.load("whisper").spans("Hello, world")
            ['Hello', ',', ' world']
        """
        self._encoder.check_special(allow_special)
        return self._pipeline.spans(text, allow_special)

    # Ids to text

    def decode(
        self, ids: Ids, *, skip_special: bool = False, errors: str | None = None, spacing: Spacing | None = None
    ) -> str:
        """Return the text of `ids`: the same that the file's own tool gives.

        Args:
            ids: A sequence of integers, a numpy array or a CPU tensor.
            skip_special: Whether to leave out special tokens, and negative ids such as the -100 that pads labels. A CTC
                decoder collapses repeats before it drops the blank, so `ll` survives; tokenizers does it the other way
                round.
            errors: In place of the family's rule for bytes that are not UTF-8: strict, replace, ignore,
                backslashreplace or surrogateescape.
            spacing: "natural" reads `▁` as a space, and drops the spaces that tokenizing put between CJK characters.
                Where tokenizing puts none in, as with Whisper, spaces are the writer's and stay.

        Raises:
            IdError: An id is not in the vocabulary.
            BrokenTextError: `errors` is "strict", and the bytes are not UTF-8.

        Examples:
            >>> vocable.load("whisper").decode([15947, 1002, 50257], skip_special=True)
            'Hello world'
        """
        return self._decoder.decode(ids, skip_special=skip_special, errors=errors, spacing=spacing)

    def decode_bytes(self, ids: Ids, *, skip_special: bool = False) -> bytes:
        """Return the bytes that `decode` reads as UTF-8, broken ones included.

        Args:
            ids: A sequence of integers, a numpy array or a CPU tensor.
            skip_special: As for `decode`.

        Raises:
            IdError: An id is not in the vocabulary.

        Examples:
            >>> vocable.load("whisper").decode_bytes([15947, 1002])
            b'Hello world'
        """
        if self._decoder.only_joins():
            return self._decoder.joined_bytes(ids, bool(skip_special))
        text = self._decoder.decode(ids, skip_special=skip_special, errors="surrogateescape")
        return text.encode(errors="surrogateescape")

    def decode_batch(
        self,
        rows: batches.Batch | Iterable[Ids],
        *,
        skip_special: bool = False,
        errors: str | None = None,
        spacing: Spacing | None = None,
    ) -> list[str]:
        """Return `decode` of each row.

        Args:
            rows: A Batch, a list of lists or a 2-D array.
            skip_special: As for `decode`.
            errors: As for `decode`.
            spacing: As for `decode`.

        Raises:
            IdError: An id is not in the vocabulary.

        Examples:
            >>> vocable.load("whisper").decode_batch([[15947], [1002]])
            ['Hello', ' world']
        """
        if not isinstance(rows, Iterable):
            raise WrongTypeError(f"decode_batch needs rows of ids, not {shown(rows)}")
        if errors is None and spacing is None and not skip_special:
            return list(map(self.decode, rows))
        return [self.decode(row, skip_special=skip_special, errors=errors, spacing=spacing) for row in rows]

    def stream(
        self,
        prompt: Ids = (),
        *,
        skip_special: bool = False,
        errors: str | None = None,
        spacing: Spacing | None = None,
        stop: str | Iterable[str] = (),
    ) -> Stream:
        """Return a Stream that decodes ids as they come, with `push`, `flush`, `copy` and `reset`.

        Its pieces add up to `decode` of all its ids. It holds text back only while a later id could change it: half a
        character, a space that may be stripped, a run of byte tokens that Hugging Face would void as a whole, and
        everything for a SentencePiece model with a denormalizer.

        Args:
            prompt: The ids that came before, whose text is not given.
            skip_special: As for `decode`. It also passes over the unused ids of a padded output layer.
            errors: As for `decode`.
            spacing: As for `decode`.
            stop: Strings that end the text. The stream gives what comes before the first of them to be complete, names
                that one in `stopped`, and gives nothing more. It also holds back text that could still start one.

        Raises:
            IdError: An id is not in the vocabulary.
            UsageError: A stop string is empty, or holds half of a surrogate pair.

        Examples:
            >>> stream = vocable.load("whisper").stream()
            >>> stream.push(15947), stream.push(1002), stream.flush()
            ('Hello', ' world', '')
        """
        stops = _check_strings([stop] if isinstance(stop, str) else stop, "a stop string")
        for text in stops:
            if not text or text.encode(errors="replace").decode() != text:
                raise UsageError(f"a stop string must be one or more whole characters, not {shown(text)}")
        return self._decoder.stream(prompt, skip_special, errors, spacing, stops)

    def byte_vocabulary(self) -> list[bytes]:
        """Return the bytes that each id adds in the middle of a text, as a constrained decoder needs them.

        A special token, the unknown token and an id that has no token stand for no text, and are empty.

        Examples:
            >>> pieces = vocable.load("whisper").byte_vocabulary()
            >>> pieces[1002], pieces[50257]
            (b' world', b'')
        """
        return self._decoder.byte_vocabulary()

    def token_bytes(self, ids: Ids, *, skip_special: bool = False) -> list[bytes]:
        """Return what each id adds to the decoded bytes where it stands, separators and broken bytes included.

        Nothing is stripped from the ends, and Paraformer's tokens come as they are spelled.

        Args:
            ids: A sequence of integers, a numpy array or a CPU tensor.
            skip_special: As for `decode`.

        Raises:
            IdError: An id is not in the vocabulary.

        Examples:
            >>> vocable.load("whisper").token_bytes([15947, 1002])
            [b'Hello', b' world']
        """
        return self._decoder.token_bytes(ids, bool(skip_special))

    # WeNet's members

    def tokenize(self, text: str) -> tuple[list[str], list[int]]:
        """Return (tokens, ids), as WeNet does. Unknown text keeps its spelling in `tokens`, even where it gives no id.

        Args:
            text: The text.

        Examples:
            >>> vocable.load("whisper").tokenize("Hello world")
            (['Hello', 'Ġworld'], [15947, 1002])
        """
        return self._encoder.tokenize(text)

    def detokenize(self, ids: Ids) -> tuple[str, list[str]]:
        """Return (text, tokens).

        Args:
            ids: A sequence of integers, a numpy array or a CPU tensor.

        Raises:
            IdError: An id is not in the vocabulary.

        Examples:
            >>> vocable.load("whisper").detokenize([15947, 1002])
            ('Hello world', ['Hello', 'Ġworld'])
        """
        ids = self._decoder.checked(ids)
        return self.decode(ids), self.ids2tokens(ids)

    def text2tokens(self, text: str) -> list[str]:
        """Return the tokens of `text`. Unknown text keeps its spelling.

        Args:
            text: The text.

        Examples:
            >>> vocable.load("whisper").text2tokens("Hello world")
            ['Hello', 'Ġworld']
        """
        return self.tokenize(text)[0]

    def tokens2text(self, tokens: Iterable[str]) -> str:
        """Return `tokens` joined as `decode` joins them. One that is not in the vocabulary keeps its spelling.

        Args:
            tokens: Tokens, as the vocabulary spells them.

        Examples:
            >>> vocable.load("whisper").tokens2text(["Hello", "Ġworld"])
            'Hello world'
        """
        table, spelling = self.symbol_table, self._spec.vocabulary.spelling
        return self._decoder.decode_tokens(
            table[token]
            if token in table
            else vocabularies.unspell(token, spelling) or token.encode(errors="surrogatepass")
            for token in _check_strings(tokens)
        )

    def tokens2ids(self, tokens: Iterable[str]) -> list[int]:
        """Return the id of each token, or the unknown id. With no unknown id, the token is left out, as in WeNet.

        Args:
            tokens: Tokens, as the vocabulary spells them.

        Examples:
            >>> vocable.load("whisper").tokens2ids(["Hello", "Ġworld"])
            [15947, 1002]
        """
        table, unknown = self.symbol_table, self._spec.unknown.id
        return [token_id for token in _check_strings(tokens) if (token_id := table.get(token, unknown)) != _NO_ID]

    def ids2tokens(self, ids: Ids) -> list[str]:
        """Return each token as the vocabulary spells it. Bytes are in GPT-2's letters, or icefall's, as in their files.

        Args:
            ids: A sequence of integers, a numpy array or a CPU tensor.

        Raises:
            IdError: An id is not in the vocabulary.

        Examples:
            >>> vocable.load("whisper").ids2tokens([15947, 1002])
            ['Hello', 'Ġworld']
        """
        spelled = self._token_strings
        return [spelled[token_id] for token_id in self._decoder.checked(ids)]


_core.Encoder.set_doc("encode", BaseTokenizer.encode.__doc__ or "")
_core.Encoder.set_doc("tokenize", BaseTokenizer.tokenize.__doc__ or "")
_core.Decoder.set_doc("decode", BaseTokenizer.decode.__doc__ or "")


def _slice_text(text: str, starts: Sequence[int], count: Callable[[str], int], size: int, overlap: int) -> list[str]:
    """Return the slices that `chunks` describes. `starts` has each token's place in `text`, in order."""

    def find_end(begin: int) -> int:
        """Return the end of the slice at `begin`, which is `begin` itself if nothing fits."""
        past = bisect_left(starts, begin) + size
        end = starts[past] if past < len(starts) else len(text)
        end = max(end, begin + 1)
        # A slice on its own may get other tokens than in the whole text, or gain a `▁`. So it is counted again, and
        # shortened a token at a time until it fits. If only its first token is left, that is halved.
        while end > begin and count(text[begin:end]) > size:
            before = bisect_left(starts, end) - 1
            end = starts[before] if before >= 0 and starts[before] > begin else (begin + end) // 2
        return end

    found, begin, done = [], 0, 0
    while done < len(text):
        if (end := find_end(begin)) > done:
            found.append(text[begin:end])
            shared = max(bisect_left(starts, end) - overlap, 0)
            while 0 < shared < len(starts) and starts[shared] == starts[shared - 1]:  # inside a character
                shared += 1
            begin = starts[shared] if shared < len(starts) and begin < starts[shared] < end else end
            done = end
        elif begin < done:  # the overlap leaves no room for anything new
            begin = done
        else:
            character = text[done]
            raise UsageError(f"size is {size}, but {shown(character)} at {done} alone has {count(character)} tokens")
    return found


def _is_arrow(texts: object) -> bool:
    kind = type(texts)
    storage = getattr(getattr(texts, "dtype", None), "storage", None)
    if kind.__module__.partition(".")[0] == "pandas" and storage != "pyarrow":
        return False  # pandas would convert it first, or fail to
    return hasattr(kind, "__arrow_c_array__") or hasattr(kind, "__arrow_c_stream__")


def _to_list(texts: Iterable[str]) -> list[str]:
    """Return `texts` as a list. Iterating over one of pyarrow's arrays would give its scalars, and not `str`."""
    return list(texts.to_pylist() if hasattr(texts, "to_pylist") else texts)


def _check_strings(tokens: Iterable[str], noun: str = "a token") -> list[str]:
    listed: list[Any] = list(tokens) if isinstance(tokens, Iterable) else [tokens]
    for token in listed:
        if not isinstance(token, str):
            raise WrongTypeError(f"{noun} must be a str, not {shown(token)}")
    return listed
