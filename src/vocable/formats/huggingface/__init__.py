r"""Hugging Face's `tokenizer.json`, and the folders of separate files that came before it.

tokenizers ignores the ids of added tokens and numbers them on from the model's. So does vocable, with a warning
where that differs from the file.

The core compiles a split pattern to an automaton, which is enough for those of GPT-2, Llama 3, Qwen, DeepSeek,
Tekken, Falcon, StarCoder, cl100k and o200k. One with a look behind, a script, a back reference or a match of no
text runs through the `regex` package, which is slower and holds the GIL. `^`, `$`, `\w`, `\b`, `\h`, `\x{...}` and
nested classes keep the meaning that the file's own engine gives them. Set operations, POSIX classes, most flags and
rare escapes are refused.

Unigram scores are rounded as tokenizers rounds them, which decides some ties. A token that stands for no text, such
as a template's or an added `▁`, has an empty span at its place, where tokenizers gives `(0, 0)` or the next
character. The transformers drop-in gives tokenizers' own. A post-processor's `trim_offsets` applies to offsets, and
its template for a pair is kept for exports. One that puts the second text first, or that stacks two templates, is
not kept: `model_inputs` then refuses pairs, and an export has BERT's form in its place.
"""
