"""The layouts that people keep transcripts in, and how each is recognised and parsed."""
