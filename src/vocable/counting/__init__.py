"""From a corpus to word counts, and the native trainers that learn from them."""
