"""Published rank files, and what their makers' code adds to them: the pattern and the special tokens.

Whisper's two rank files are recognised, also under the name `tokens.txt` as sherpa-onnx ships them, and get their
pattern and special tokens. So are these, by a digest of their tokens. Any other rank file needs `pattern`. The
reference is tiktoken 0.14.

- GPT-2's ranks. Read as: Whisper's English. With `pattern=` also: `r50k_base`. Special tokens as in: tiktoken.
- `p50k_base`, `cl100k_base`. Read as: themselves. With `pattern=` also: `p50k_edit`. Special tokens as in:
  tiktoken.
- `o200k_base`. Read as: itself. With `pattern=` also: `o200k_harmony`, for gpt-oss. Special tokens as in: tiktoken.
- Llama's `tokenizer.model`. Read as: `llama3`, `llama4`. Special tokens as in: llama-models; Llama 3.0 calls some
  of them reserved.
- `qwen.tiktoken`. Read as: `qwen`, with NFC. Special tokens as in: Qwen's text models.

Where one file serves several encodings, they differ only in their special tokens. A file that is named after one of
them is read as that one, and gpt-oss's `config.json` beside the file picks `o200k_harmony`. Whisper's ranks get the
100 languages of large-v3 if the file's name holds `large-v3` or `turbo`, or if the `config.json` beside it gives
51,866 ids. Whisper's `bos_id` is `<|startoftranscript|>`, unless a config names another, and its `eos_id` is
`<|endoftext|>`.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from vocable import patterns

_END = "<|endoftext|>"


@dataclass(frozen=True)
class Encoding:
    """All that a rank file leaves out."""

    size: int  # of the file, in tokens
    digest: str  # as `digest` gives it
    pattern: str
    special: Mapping[str, int]
    roles: Mapping[str, str] = field(default_factory=lambda: {"eos": _END})
    nfc: bool = False


def digest(tokens: Sequence[bytes | None]) -> str:
    """Return a fingerprint of the tokens and their order, which the file's line ends and spacing do not change."""
    listed = [token or b"" for token in tokens]
    return hashlib.sha256(b"".join(listed) + bytes(len(token) & 255 for token in listed)).hexdigest()[:16]


def recognise(tokens: Sequence[bytes | None]) -> list[str]:
    """Return the names of the encodings that have just these tokens."""
    names = [name for name, known in encodings().items() if known.size == len(tokens)]
    found = names and digest(tokens)
    return [name for name in names if encodings()[name].digest == found]


def _number(first_id: int, names: Iterable[str]) -> dict[str, int]:
    return {f"<|{name}|>": token_id for token_id, name in enumerate(names, first_id)}


def _name_reserved(group: str, start: int, stop: int) -> list[str]:
    return [f"{group}reserved_special_token_{i}" for i in range(start, stop)]


@cache
def encodings() -> dict[str, Encoding]:
    """Return each encoding by its name, as in tiktoken 0.14, llama-models and Qwen's own tokenizer."""
    fim = ["fim_prefix", "fim_middle", "fim_suffix"]
    o200k = {_END: 199999, "<|endofprompt|>": 200018}
    chat = {200002: "return", 200003: "constrain", 200005: "channel", 200006: "start", 200007: "end"}
    chat |= {200008: "message", 200012: "call", 199998: "startoftext", 199999: "endoftext"}
    harmony = o200k | _number(199998, (chat.get(i, f"reserved_{i}") for i in range(199998, 201088)))
    cl100k = _number(100257, ["endoftext", *fim]) | {"<|endofprompt|>": 100276}

    llama3 = ["begin_of_text", "end_of_text", *_name_reserved("", 0, 2), "finetune_right_pad_id", "step_id"]
    llama3 += [
        "start_header_id",
        "end_header_id",
        "eom_id",
        "eot_id",
        "python_tag",
        "image",
        *_name_reserved("", 2, 246),
    ]
    llama4 = ["begin_of_text", "end_of_text", *fim, "header_start", "header_end", "eom", "eot", "step"]
    llama4 += [*_name_reserved("text_post_train_", 0, 6), "python_start", "python_end", "finetune_right_pad"]
    llama4 += [*_name_reserved("text_post_train_", 8, 69), "image_start", "image_end", *_name_reserved("vision_", 0, 2)]
    llama4 += ["tile_x_separator", "tile_y_separator", *_name_reserved("vision_", 2, 6), "image"]
    llama4 += [
        *_name_reserved("vision_", 6, 7),
        "patch",
        *_name_reserved("vision_", 7, 1048),
        *_name_reserved("reasoning_", 0, 8),
    ]
    llama4 += ["reasoning_thinking_start", "reasoning_thinking_end", *_name_reserved("", 0, 904)]
    llama = {"bos": "<|begin_of_text|>", "eos": "<|end_of_text|>"}
    roles3, roles4 = (llama | {"pad": f"<|finetune_right_pad{end}|>"} for end in ("_id", ""))
    qwen = ["endoftext", "im_start", "im_end", *(f"extra_{i}" for i in range(205))]
    return {
        "r50k_base": Encoding(50256, "eb24e609e1b1dd97", patterns.GPT2, {_END: 50256}),
        "p50k_base": Encoding(50281, "e33741f2bf6167c7", patterns.GPT2, {_END: 50256}),
        "p50k_edit": Encoding(50281, "e33741f2bf6167c7", patterns.GPT2, {_END: 50256} | _number(50281, fim)),
        "cl100k_base": Encoding(100256, "77fa86fb70e1c1fc", patterns.CL100K, cl100k),
        "o200k_base": Encoding(199998, "b8bba9b3c8de0a20", patterns.O200K, o200k),
        "o200k_harmony": Encoding(199998, "b8bba9b3c8de0a20", patterns.O200K, harmony),
        "llama3": Encoding(128000, "0d473786496aaab7", patterns.LLAMA3, _number(128000, llama3), roles3),
        "llama4": Encoding(200000, "51328c1d5d4955e9", patterns.O200K, _number(200000, llama4), roles4),
        "qwen": Encoding(151643, "5de1fd6f53e2cd5d", patterns.QWEN, _number(151643, qwen), nfc=True),
    }
