"""Phrases to boost: their ids, and the graph that a search steps through."""

from vocable.speech.hotwords.phrases import Coverage, Hotword, Hotwords, Rejected

__all__ = ["Coverage", "Hotword", "Hotwords", "Rejected"]  # stored pickles name them here
