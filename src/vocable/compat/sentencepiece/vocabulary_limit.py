"""Limiting encoding to some of a model's pieces, as SentencePiece did up to 0.2.1."""

import os
from collections.abc import Callable, Iterable

from vocable._io.files import StrPath, read_lines
from vocable.compat.sentencepiece.errors import SentencePieceError, as_runtime_errors
from vocable.compat.sentencepiece.messages import message
from vocable.compat.sentencepiece.pieces import Pieces, as_text
from vocable.errors import FormatError, shown
from vocable.spec import Bpe, Unigram
from vocable.vocabulary import Kind


class LimitedPieces(Pieces):
    """A model whose pieces can be taken out of use. Each keeps its id."""

    def set_vocabulary(self, valid_vocab: Iterable[str]) -> bool:
        """Encode with only these pieces, single characters and reserved pieces. It is for unigram and BPE."""
        if not isinstance(self.unwrapped.spec.segmenter, Unigram | Bpe):
            raise SentencePieceError("only a unigram or BPE model can be limited to a vocabulary")
        valid = set(map(as_text, valid_vocab))
        return self._use(lambda piece: len(piece) == 1 or piece in valid)

    def reset_vocabulary(self) -> bool:
        """Encode with every piece again."""
        return self._use(lambda piece: True)

    def load_vocabulary(self, filename: StrPath, threshold: int) -> bool:
        """Do as `set_vocabulary`, with the lines "piece<TAB>count" whose count is at least `threshold`."""
        valid = []
        with as_runtime_errors():
            for number, line in enumerate(read_lines(filename), 1):
                piece, count, *_ = *line.split("\t"), "1"
                if not count.strip().removeprefix("-").isdecimal():
                    where = f"{os.fspath(filename)}:{number}"
                    raise FormatError(f"{where}: expected a piece, a tab and a count, but found {shown(line)}")
                valid += [piece] * (int(count) >= threshold)
        return self.set_vocabulary(valid)

    def _use(self, is_used: Callable[[str], bool]) -> bool:
        model = message("ModelProto").FromString(self._proto)
        for piece in model.pieces:
            if piece.type in (Kind.NORMAL, Kind.UNUSED):
                piece.type = Kind.NORMAL if is_used(piece.piece) else Kind.UNUSED
        return self.load_from_serialized_proto(model)

    SetVocabulary, ResetVocabulary, LoadVocabulary = set_vocabulary, reset_vocabulary, load_vocabulary
