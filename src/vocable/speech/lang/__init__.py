"""Lang dirs: the word table, the lexicon and its FSTs."""
