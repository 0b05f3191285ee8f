"""Phrases to boost: their ids, and the graph that a search steps through."""
