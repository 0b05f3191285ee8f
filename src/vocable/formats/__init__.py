"""File formats. A reader turns a file into a Spec, and a writer turns a Spec into a file.

To add a format, write a module with `recognise` and `read_file`, and give it an entry in `sources/registry.py`.
`format_entry.py` documents the entry's fields. `recognise(file)` answers from `file.name` and `file.head`, or for a
small file from `file.syntax` and `file.keys`. `read_file(file, options)` reads `file.data` or `file.json`, or seeks
in `file.open()`, which has no size limit. A format that spreads over a folder is given its main file, whose
`beside(name)` leads to the rest.

Add a sample to `FILES` in the tests' `toolkit_samples.py`. It is then tried against every reader, and seeds a fuzz
target.
"""

TARGETS = (
    "sentencepiece",
    "huggingface",
    "transformers",
    "tiktoken",
    "dlib",
    "table",
    "vocab",
    "gguf",
    "wenet",
    "sherpa-onnx",
    "espnet",
    "nemo",
    "fairseq",
    "runtime",
    "vocable",
)
