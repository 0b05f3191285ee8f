"""The tokenizer in a GGUF file, as llama.cpp runs it.

The reference is llama.cpp as of llama-cpp-python 0.3.38, also where that differs from the model's `tokenizer.json`:
there is no NFC, and BERT keeps only the first letter of a Hangul syllable. User-defined tokens are always found in
text, and control tokens under `allow_special`. Control tokens decode to nothing. Spaces before punctuation stay in
decoded text, where llama.cpp removes them for some models.

The file names its split in `tokenizer.ggml.pre`. 80 names are known, among them those of GPT-2, Llama 3 and 4, Qwen
2 to 3.5, DeepSeek, Falcon, StarCoder, Command R, GLM, Tekken and gpt-oss. Those of Kimi K2, Gemma 4, Chameleon and
a few more are refused.

Builds up to 9222 cut words at combining marks under the splits of Tekken, gpt-oss and Llama 4, and vocable does not.
Three more cases can differ from llama.cpp: letters newer than its Unicode tables; BERT on Hangul that is already
decomposed; and whitespace beyond ASCII next to a token that takes the spaces beside it, as Phi-3's do.
"""
