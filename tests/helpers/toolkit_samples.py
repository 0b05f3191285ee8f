"""Small files as other toolkits write them."""

import base64
import io
import json
import struct
import tarfile
from functools import cache

import yaml
from model_samples import piece_model
from support import write

import vocable
from vocable import patterns
from vocable.vocabulary import spell

BYTES = [bytes([byte]) for byte in range(256)]
GPT2_ORDER = sorted(BYTES, key=lambda byte: spell(byte, "gpt2"))


@cache
def model():
    return piece_model(normalization_rule_name="identity")


def pieces():
    """Return the ordinary pieces of `model`, in another order than its own."""
    return vocable.load(model()).spec.vocabulary.spelled()[:2:-1]


def lines(items):
    return "".join(f"{item}\n" for item in items).encode()


def folder(path, files):
    for name, data in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        write(path / name, data)
    return path


def config(**keys):
    return yaml.safe_dump(keys, allow_unicode=True, sort_keys=False).encode()


def espnet(**keys):
    tokens = ["<blank>", "<unk>", "<space>", "a", "b", "[NO ISE]", "<sos/eos>"]
    return config(**{"token_list": tokens, "token_type": "char", "bpemodel": None, "cleaner": None} | keys)


def tar(members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=tarfile.PAX_FORMAT) as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(f"./{name}")
            info.size, info.mtime = len(data), 0.5  # a fraction forces a PAX header, as NeMo's have
            archive.addfile(info, io.BytesIO(data))
    return out.getvalue()


def nemo(parts=None, **keys):
    keys = keys or {"labels": [" ", "a", "b", ",", "<noise>"]}
    return tar({**(parts or {}), "model_config.yaml": config(**keys), "model_weights.ckpt": b"\x80\x02"})


def tekken(**keys):
    vocab = [{"rank": i, "token_bytes": base64.b64encode(t).decode()} for i, t in enumerate([*BYTES, b"ab", b"abc"])]
    settings = {"pattern": patterns.O200K, "default_vocab_size": 287, "default_num_special_tokens": 30, "version": "v3"}
    return json.dumps({"config": settings | keys.pop("config", {}), "vocab": vocab, **keys}).encode()


def gguf(**keys):
    def packed(value):
        if isinstance(value, list):
            items = [packed(item) for item in value]
            return 9, struct.pack("<IQ", items[0][0] if items else 8, len(items)) + b"".join(data for _, data in items)
        if isinstance(value, str):
            return 8, struct.pack("<Q", len(value.encode())) + value.encode()
        kind, layout = {bool: (7, "?"), int: (5, "<i"), float: (6, "<f")}[type(value)]
        return kind, struct.pack(layout, value)

    out = struct.pack("<4sIQQ", b"GGUF", 3, 0, len(keys))
    for key, value in keys.items():
        kind, data = packed(value)
        out += packed(key if "." in key else f"tokenizer.ggml.{key}")[1] + struct.pack("<I", kind) + data
    return out


def gguf_bpe(more=(("<|end|>", 3), ("<tool>", 4)), **keys):
    """Ids 0 to 255 are the bytes, 256 is "ab", 257 is "12" and 258 is "abc", which no merge makes."""
    tokens = [*(spell(byte, "gpt2") for byte in BYTES), "ab", "12", "abc", *(text for text, _ in more)]
    types = [1] * 259 + [kind for _, kind in more]
    return gguf(
        **{"model": "gpt2", "pre": "gpt-2", "tokens": tokens, "token_type": types, "merges": ["a b", "1 2"]} | keys
    )


def gguf_llama(**keys):
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), "▁", "a", "b", "▁a", "ab"]
    types, scores = [2, 3, 3, *[6] * 256, *[1] * 5], [0.0] * 262 + [-2.0, -1.0]
    return gguf(**{"model": "llama", "tokens": tokens, "token_type": types, "scores": scores} | keys)


def gguf_bert():
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "▁cafe", "s", "▁$", "▁好"]
    ids = {"unknown_token_id": 1, "bos_token_id": 2, "seperator_token_id": 3}
    return gguf(model="bert", tokens=tokens, token_type=[3] * 4 + [1] * 4, **ids)


def whispercpp(tokens=(*GPT2_ORDER, b"ab"), languages=99):
    head = struct.pack("<4sI40xII8xI", b"lmgg", 257 + 1509 + languages, 1, 2, len(tokens))
    return head + b"".join(struct.pack("<I", len(token)) + token for token in tokens)


def ctranslate2():
    return [*(spell(byte, "gpt2") for byte in GPT2_ORDER), "ab", "<|endoftext|>", "<|startoftranscript|>"]


def piper(more=None, **keys):
    ids = {"_": [0], "^": [1], "$": [2], " ": [3], "a": [4], "ɪ": [5]} | (more or {})
    return json.dumps({"phoneme_type": "espeak", "phoneme_map": {}, "phoneme_id_map": ids} | keys).encode()


FUNASR = ["<blank>", "<s>", "</s>", "he@@", "llo", "u", "s", "好", "<unk>"]
LABELS = ["'a' => 3", "' ' => 1", '"\'" => 2', "'<blank>' => 0", "'\\xa0' => 4", "=" * 16, "'starting_index' => 0"]
FILES = {
    "espnet": espnet,
    "nemo": nemo,
    "funasr": lambda: json.dumps(["<blank>", "<s>", "</s>", "a", "好", "<unk>"]).encode(),
    "fairseq": lambda: b"| 9100\na 5200\nb 3900\nc 3900\n",
    "speechbrain": lambda: lines([*LABELS, "'blank_label' => '<blank>'", "'unk_label' => ' '"]),
    "tekken": tekken,
    "gguf": gguf_bpe,
    "whispercpp": whispercpp,
    "ctranslate2": lambda: json.dumps(ctranslate2(), indent=1).encode(),
    "piper": piper,
}
FOLDERS = {
    "espnet": lambda: {
        "config.yaml": espnet(token_list=["<blank>", "<unk>", *pieces()], token_type="bpe", bpemodel="data/bpe.model"),
        "bpe.model": model(),
    },
    "nemo": lambda: {
        "model_config.yaml": config(tokenizer={"type": "bpe", "model_path": "nemo:0a_tokenizer.model"}),
        "0a_tokenizer.model": model(),
    },
    "funasr": lambda: {
        "config.yaml": config(model="Paraformer", tokenizer="CharTokenizer", tokenizer_conf={"unk_symbol": "<unk>"}),
        "tokens.json": json.dumps(FUNASR).encode(),
        "seg_dict": "hello\the@@ llo\nu u\ns  s\n好\t好\n".encode(),
    },
    "fairseq": lambda: {"dict.txt": lines(f"{piece} 1" for piece in pieces()), "sentencepiece.bpe.model": model()},
    "speechbrain": lambda: {"hyperparams.yaml": b"blank_index: 0\nlm: !new:some.Class\n", "tokenizer.ckpt": model()},
}
