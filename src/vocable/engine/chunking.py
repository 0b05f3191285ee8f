"""Cutting a text into slices of a bounded number of tokens."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from vocable.errors import UsageError, shown


def slice_text(text: str, starts: Sequence[int], count: Callable[[str], int], size: int, overlap: int) -> list[str]:
    """Return what `Tokenizer.chunks` does. `starts` has each token's place in `text`, in order."""

    def end_from(begin: int) -> int:
        """Return the end of the slice at `begin`, which is `begin` itself if nothing fits."""
        past = bisect_left(starts, begin) + size
        end = starts[past] if past < len(starts) else len(text)
        end = max(end, begin + 1)
        # Alone, a slice may be cut otherwise than in the text, or gain a marker. So it is counted, and shortened:
        # by a token, and within its first token by half.
        while end > begin and count(text[begin:end]) > size:
            before = bisect_left(starts, end) - 1
            end = starts[before] if before >= 0 and starts[before] > begin else (begin + end) // 2
        return end

    found, begin, done = [], 0, 0
    while done < len(text):
        if (end := end_from(begin)) > done:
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
