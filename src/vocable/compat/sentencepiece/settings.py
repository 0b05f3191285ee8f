"""SentencePiece's settings for how it runs. None of them changes a result here."""

import operator


class ThreadPool:
    """A number of threads, for `thread_pool=`. The core starts its own for each batch.

    Args:
        num_threads: The number of threads.

    Examples:
        >>> ThreadPool(2).num_threads()
        2
    """

    def __init__(self, num_threads: int) -> None:
        self._count = operator.index(num_threads)

    def num_threads(self) -> int:
        """Return that number."""
        return self._count


def set_min_log_level(level: int) -> None:
    """Do nothing, since nothing is logged.

    Args:
        level: It is accepted so that existing code runs.

    Examples:
        >>> set_min_log_level(2)
    """


def set_nbest_timeout(timeout_ms: int) -> None:
    """Do nothing: the search for the n best takes time in proportion to the text, so it is never given up.

    Args:
        timeout_ms: It is accepted so that existing code runs.

    Examples:
        >>> set_nbest_timeout(100)
    """


def set_data_dir(path: str) -> None:
    """Do nothing, since the normalization rules come with vocable.

    Args:
        path: It is accepted so that existing code runs.

    Examples:
        >>> set_data_dir("data")
    """
