"""From a CTC model's scores to timed words, by the core's prefix beam search."""

from collections.abc import Iterable
from typing import Any

from vocable._io.files import StrPath
from vocable._native import _core
from vocable._util.arguments import check_integer
from vocable.engine.base import BaseTokenizer, thread_count
from vocable.errors import UsageError, WrongTypeError, shown
from vocable.speech import timing
from vocable.speech.ctc_checks import check_width, choose_blank
from vocable.speech.hotwords.graph import HotwordGraph
from vocable.speech.transcript import transcription
from vocable.speech.transcript.live import LiveTranscript
from vocable.speech.transcript.result import Transcript
from vocable.speech.words import Word

_WIDEST = 1 << 16


class CtcDecoder:
    r"""A CTC prefix beam search, with hotwords, times and confidences. Threads may share it, and it pickles.

    Scores are log probabilities or logits of shape (frames, ids): an array, a tensor, or the path of a .npy file. A
    token lasts as long as its run of frames, and its confidence is their mean probability. Each frame tries its
    likeliest ids, as many as the beam and at least 16, unless they are far below the best. A very wide beam is exact.

    There is no language model. For one, use pyctcdecode or flashlight with KenLM, or k2 with a lang dir.

    Args:
        tok: The model's tokenizer.
        frame_shift: The seconds in a frame.
        beam: The number of hypotheses to keep.
        hotwords: Phrases to favour, as a file or its lines, or a `HotwordGraph` for its other options.
        blank: The blank's id, which is `tok.blank_id` by default. It may be `tok.id_limit()`, as in NeMo.
        cjk_words: Whether Chinese and Japanese are cut into dictionary words, and not characters.

    Raises:
        UsageError: There is no blank, the graph is another tokenizer's, or a number cannot work.
        FormatError: A hotword cannot be used.

    Examples:
        >>> tok = vocable.load(b"<blk> 0\nA 1\nB 2\n")
        >>> rows = [[-9, -0.6, -0.8], [0, -9, -9]]
        >>> [CtcDecoder(tok, frame_shift=0.04, hotwords=it).decode(rows).text for it in (None, ["b"])]
        ['A', 'B']
    """

    def __init__(
        self,
        tok: BaseTokenizer,
        *,
        frame_shift: float,
        beam: int = 8,
        hotwords: HotwordGraph | StrPath | Iterable[str] | None = None,
        blank: int | None = None,
        cjk_words: bool = False,
    ) -> None:
        if not isinstance(tok, BaseTokenizer):
            raise WrongTypeError(f"expected a Tokenizer, not {shown(tok)}. To open a file, use vocable.load.")
        self._tok, self._blank, self._cjk_words = tok, choose_blank(tok, blank), bool(cjk_words)
        self._frame_shift = timing.check_seconds("frame_shift", frame_shift, least=1e-6)
        self._beam, self._widths = check_integer("beam", beam, 1, _WIDEST), set[int]()
        self._graph = hotwords if isinstance(hotwords, HotwordGraph | None) else HotwordGraph(tok, hotwords)
        if self._graph and self._graph.tokenizer.spec.vocabulary != tok.spec.vocabulary:
            raise UsageError("the hotword graph was made with another tokenizer")

    def decode(self, log_probs: Any) -> Transcript:
        r"""Return the best transcript. Its `score` is the labels' log probability, plus any bonus.

        Args:
            log_probs: The scores of one recording.

        Raises:
            UsageError: They have NaN, plain probabilities or a wrong shape.

        Examples:
            >>> CtcDecoder(vocable.load(b"<blk> 0\nA 1\n"), frame_shift=0.5).decode([[0, -99], [-99, 0]]).words
            [Word(text='A', start=0.5, end=1.0, confidence=1.0)]
        """
        return self.nbest(log_probs, 1)[0]

    def nbest(self, log_probs: Any, n: int) -> list[Transcript]:
        r"""Return up to `n` transcripts with different labels, the best first.

        Args:
            log_probs: The scores of one recording.
            n: How many to give. The beam is widened to this.

        Raises:
            UsageError: As for `decode`.

        Examples:
            >>> decoder = CtcDecoder(vocable.load(b"<blk> 0\nA 1\n"), frame_shift=0.5)
            >>> [result.text for result in decoder.nbest([[-0.9, -0.5]], 2)]
            ['A', '']
        """
        search = self._start(n := check_integer("n", n, 1, _WIDEST))
        self._push(search, log_probs)
        return [
            transcription.build(self._tok, tokens, self._frame_shift, 0.0, None, self._cjk_words, True, (), score)
            for tokens, score in search.finish(n)
        ]

    def decode_batch(
        self, log_probs: Any, lengths: Iterable[int] | None = None, *, threads: int | None = None
    ) -> list[Transcript]:
        r"""Return `decode` of each recording. The searches run on several cores, without the GIL.

        Args:
            log_probs: Scores of shape (recordings, frames, ids), or a list of each recording's.
            lengths: The frames of each that are not padding; all by default.
            threads: The cores to use; all by default.

        Raises:
            UsageError: As for `decode`, or the lengths do not fit.

        Examples:
            >>> decoder = CtcDecoder(vocable.load(b"<blk> 0\nA 1\n"), frame_shift=0.5)
            >>> [result.text for result in decoder.decode_batch([[[0, -9], [-9, 0]]] * 2, [2, 1])]
            ['A', '']
        """
        from concurrent.futures import ThreadPoolExecutor

        if getattr(log_probs, "ndim", 3) != 3 or not isinstance(log_probs, Iterable):
            raise UsageError("a batch must have the shape (recordings, frames, ids). For one recording, use decode.")
        clips = list(log_probs)
        sizes = list(map(len, clips)) if lengths is None else timing.as_list("lengths", lengths)
        if len(sizes) != len(clips):
            raise UsageError(f"there are {len(clips)} recordings, but {len(sizes)} lengths")

        def decode(i: int) -> Transcript:
            try:
                return self.decode(clips[i][: check_integer("its length", sizes[i], 0, len(clips[i]))])
            except UsageError as error:
                raise UsageError(f"recording {i}: {error}") from None

        with ThreadPoolExecutor(thread_count(threads)) as pool:
            return list(pool.map(decode, range(len(clips))))

    def stream(self) -> "CtcStream":
        r"""Return a search that takes frames as they come. Its words add up to those of `decode`.

        Examples:
            >>> stream = CtcDecoder(vocable.load(b"<blk> 0\nA 1\n"), frame_shift=0.5).stream()
            >>> stream.push([[-99, 0]]), stream.flush()[0].text
            ([], 'A')
        """
        return CtcStream(self)

    def _start(self, n: int) -> _core.BeamSearch:
        return _core.BeamSearch(self._tok._decoder, self._graph, max(self._beam, n), self._blank, n > 1)

    def _push(self, search: _core.BeamSearch, log_probs: Any) -> None:
        if getattr(log_probs, "ndim", 0) == 2 and log_probs.shape[1] in self._widths and _is_short_array(log_probs):
            return search.push(log_probs)
        from vocable.speech.log_probs import LogProbs  # which needs numpy

        scores = LogProbs(log_probs)
        check_width(self._tok, self._blank, scores.name, scores.frames, scores.width)
        self._widths.add(scores.width)
        for _, block in scores.read_blocks():
            search.push(block)
        return None


def _is_short_array(scores: Any) -> bool:
    """Return whether the core can take it as it is, and will be done before Ctrl-C is missed."""
    return type(scores).__name__ == "ndarray" and scores.dtype.char == "f" and len(scores) < 10_000


class CtcStream:
    r"""One running search, whose memory does not grow with the recording. It belongs to one thread at a time.

    Args:
        decoder: The decoder whose `stream` this is.

    Examples:
        >>> CtcStream(CtcDecoder(vocable.load(b"<blk> 0\nA 1\n"), frame_shift=0.5)).flush()
        []
    """

    def __init__(self, decoder: CtcDecoder) -> None:
        self._decoder, self._search = decoder, decoder._start(1)
        self._live = LiveTranscript(decoder._tok, frame_shift=decoder._frame_shift, cjk_words=decoder._cjk_words)

    def push(self, log_probs: Any) -> list[Word]:
        r"""Take more frames, and return the words that are now certain. That is usually within ten tokens.

        Args:
            log_probs: The next scores.

        Raises:
            UsageError: As for `CtcDecoder.decode`. The frames before a bad one are taken.

        Examples:
            >>> stream = CtcDecoder(vocable.load("<blk> 0\nA 1\n▁ 2\n".encode()), frame_shift=0.5).stream()
            >>> stream.push([[-99, 0, -99], [-99, -99, 0], [-99, 0, -99]])
            [Word(text='A', start=0.0, end=0.5, confidence=1.0)]
        """
        self._decoder._push(self._search, log_probs)
        return self._take(self._search.take_certain())

    def flush(self) -> list[Word]:
        r"""Return the rest of the words, and start again at the time 0.

        Examples:
            >>> CtcDecoder(vocable.load(b"<blk> 0\nA 1\n"), frame_shift=0.5).stream().flush()
            []
        """
        return self._take(self._search.finish(1)[0][0]) + self._live.flush()

    def _take(self, tokens: Any) -> list[Word]:
        self._live._reader.keeps_repeats = True
        return self._live.push(*tokens)
