"""File formats. A reader turns a file into a Spec, and a writer turns a Spec into a file.

To add a format, write a module with `recognise` and `read_file`, and give it an entry in `sources/registry.py`.
"""

TARGETS = (
    "sentencepiece",
    "huggingface",
    "transformers",
    "tiktoken",
    "dlib",
    "table",
    "vocab",
    "wenet",
    "sherpa-onnx",
    "espnet",
    "nemo",
    "fairseq",
    "runtime",
    "vocable",
)
