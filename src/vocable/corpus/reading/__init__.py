"""From paths to blocks of texts."""

from vocable.corpus.reading.corpus import Corpus, Monitor

__all__ = ["Corpus", "Monitor"]  # stored pickles name them here
