"""File formats. A reader turns a file into a Spec, and a writer turns a Spec into a file.

Each module is imported only when its format turns up, so that loading one pays for no other.
"""

TARGETS = ("sentencepiece", "huggingface", "tiktoken", "dlib", "table", "vocab", "wenet", "sherpa-onnx", "vocable")
