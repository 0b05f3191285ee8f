"""Drop-in layers, each a thin shell over Tokenizer. Import the one you need. See docs/guides/switching.md."""
