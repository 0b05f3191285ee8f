"""vocable inside transformers. Importing this does not import transformers.

An accelerated tokenizer is an instance of transformers' own class for the model, so processors, collators,
`Trainer` and `pipeline` take it; `examples/finetune_whisper.py` uses them. It follows `add_tokens`,
`set_prefix_tokens` and changes to its attributes, pickles, works in `datasets.map`, and `save_pretrained` writes
transformers' files. As in transformers, a control token that is spelled in the text becomes its id unless you pass
`split_special_tokens=True`.

What vocable does not reproduce runs on transformers' own code, with its results, its errors and its speed. This is
how the work is divided.

- Fast tokenizers, Whisper's included. On vocable: calls and `encode` for texts, pairs and targets; padding,
  truncation, masks and type ids; offsets, overflow and `stride`; `word_ids` and `sequence_ids`; lists, numpy and
  torch; `decode`, `batch_decode`. Stays with transformers: `is_split_into_words`, `return_length`, ragged arrays;
  offsets where text is dropped or a unigram model falls back to bytes; `tokenize`;
  `tokens` and all else that reads `.encodings`, which encodes again when first asked; rendering chat templates, and
  `sanitize_control_tokens`; `pad`; `split_special_tokens` if an added token is not special; Whisper's handling of
  timestamps and prompts; ids outside the vocabulary.
- Wav2vec2's tokenizer. On vocable: single texts, with padding, truncation and the attention mask; frames to text.
  Stays with transformers: pairs, other masks, a text that spells an added token, encoding with `do_lower_case`;
  decoding with offsets, `skip_special_tokens` or `group_tokens=False`.
- Other tokenizers written in Python; BPE dropout; a component that vocable refuses. On vocable: nothing, with a
  `VocableWarning`. Stays with transformers: all.

It differs from the original in these ways.

- `type(tokenizer)` is a subclass with the same name. Its pickle needs vocable.
- Loading takes longer, as both tokenizers are built. So does the first call after unpickling or adding tokens.
- `backend_tokenizer` is transformers' own, and changes made through it are followed. While you keep a reference to
  it, decoding and calls on under 32 texts run on transformers. Call `accelerate` again if you replace its model, or
  change a part that you took from it before the last call.
- The last call's padding and truncation are not left set on the backend, so they are not saved in `tokenizer.json`.
- Threads may share a tokenizer, each with its own padding and truncation.
- `BatchEncoding` gets a class attribute that makes the list `.encodings` when it is first read, and its `word_ids`
  and `sequence_ids` are wrapped. Results of other tokenizers are not affected.
- Pickling a `BatchEncoding` makes its `.encodings`. From a DataLoader's worker, return `dict(inputs)`.
- `.unwrapped` has no template.
"""

from vocable._util.public import publish
from vocable.compat.transformers.auto import AutoTokenizer, accelerate
from vocable.compat.transformers.hotwords import HotwordLogitsProcessor

__all__ = ["AutoTokenizer", "HotwordLogitsProcessor", "accelerate"]
publish(__name__, AutoTokenizer, HotwordLogitsProcessor)
