"""Hugging Face's `tokenizer.json`, and the folders of separate files that came before it."""
