"""Small helpers that know nothing of tokenizers."""
