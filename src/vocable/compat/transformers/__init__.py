"""vocable inside transformers. Importing this does not import transformers."""

from vocable._util.public import publish
from vocable.compat.transformers.auto import AutoTokenizer, accelerate
from vocable.compat.transformers.hotwords import HotwordLogitsProcessor

__all__ = ["AutoTokenizer", "HotwordLogitsProcessor", "accelerate"]
publish(__name__, AutoTokenizer, HotwordLogitsProcessor)
