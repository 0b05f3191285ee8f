"""Drop-in layers, each a thin shell over Tokenizer. Import the one you need. See docs/guides/switching.md.

An id outside the vocabulary raises `IdError`, which is an `IndexError` and a `ValueError`, where WeNet raises
`KeyError`. For Whisper and tiktoken it is a `KeyError` too. A lone surrogate is read as U+FFFD.
"""
