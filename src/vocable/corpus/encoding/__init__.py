"""A corpus's ids in files: writing them, and reading them back."""
