"""From paths to blocks of texts."""
