"""Lang dirs: the word table, the lexicon and its FSTs."""

from vocable.speech.lang.lang_dir import Lang

__all__ = ["Lang"]  # stored pickles name them here
