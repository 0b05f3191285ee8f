"""A corpus's ids in files: writing them, and reading them back."""

from vocable.corpus.encoding.to_file import Encoded

__all__ = ["Encoded"]  # stored pickles name them here
