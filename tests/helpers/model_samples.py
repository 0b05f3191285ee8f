"""Seeded text, and small tokenizer files of every family's shape, made from it."""

import base64
import io
import json
import random
from collections import Counter
from functools import cache
from itertools import pairwise

import model_reference
import sentencepiece

import vocable
from vocable import patterns
from vocable.formats.toolkits import dlib, wenet
from vocable.vocabulary import BYTE_TOKENS, byte_letters, spell

_ENGLISH = "the The THE quick brown fox isn't I'LL we've over lazy dog speech token tokens hello world 12 345 2024 3.14"
_CJK = "你好 世界 今天 天气 很 好 こんにちは カタカナ 안녕 하세요"
_OTHER = "привет мир Ελλάδα ΟΔΟΣ مرحبا नमस्ते สวัสดี café straße"
WORDS = f"{_ENGLISH} {_CJK} {_OTHER}".split()
ODD = [
    *[" ", "  ", "   ", "\t", "\n", "\r\n", "\n\n", "\u00a0", "\u3000", "\u2028", "\u0085", "\x1f", "\x00", "\x7f"],
    *["e\u0301", "\u0301", "\u0323\u0302", "ª\u0301", "ﬁ", "①", "Ｆ", "ｶﾞ", "½", "²", "İ", "ß", "Σ", "\u1112\u1161"],
    *["👨‍👩‍👧", "🇳🇱", "❤️", "\u200b", "\u00ad", "\ufeff", "\ufffd", "𠀀", "鳄", "▁", "▁▁", "'s", "'S", "000", "aaa"],
    *".,!?'\"-_/#@|$([{<",
    *["<s>", "</s>", "<unk>", "<mask>", "[MASK]", "<|end|>", "<sep>", "<0x41>", "[NOISE]", "##"],
]


def texts(count, seed=0, odd=0.35):
    """Return lines of mixed scripts, with odd whitespace, marks, emoji and controls in the share `odd`."""
    draw = random.Random(seed)

    def part():
        return draw.choice(ODD) if draw.random() < odd else draw.choice(WORDS) + draw.choice(["", " ", " ", " "])

    return ["".join(part() for _ in range(draw.randrange(12))) for _ in range(count)]


def corpus():
    return [line + ". ," for line in texts(600, seed=1, odd=0)]


@cache
def piece_model(letters=False, **options):
    """Return a model that the real SentencePiece trained; with `letters`, on icefall's byte letters."""
    lines = [spell(line.upper().encode(), "icefall").replace("▁", " ") for line in corpus()] if letters else corpus()
    size = 180 + 256 * options.get("byte_fallback", False)
    options = {"vocab_size": size, "hard_vocab_limit": False, "character_coverage": 1.0} | options
    out = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=out, minloglevel=2, num_threads=1, **options
    )
    return out.getvalue()


def edited(model, change):
    """Return a model file after `change` has been called with its message."""
    message = model_reference.message("Model", model)
    change(message)
    return message.SerializeToString()


def learn_merges(words, count, prefix=""):
    """Return the plainest BPE's merges for `words`, each a tuple of its letters."""
    counts, merges = Counter(words), []
    for _ in range(count):
        pairs = Counter()
        for word, times in counts.items():
            for pair in pairwise(word):
                pairs[pair] += times
        if not pairs:
            break
        merges.append(best := max(pairs, key=pairs.get))
        counts = Counter({_merged(word, best, prefix): times for word, times in counts.items()})
    return merges


def _merged(word, pair, prefix):
    out = []
    for part in word:
        if out and (out[-1], part) == pair:
            out[-1] += part.removeprefix(prefix)
        else:
            out.append(part)
    return tuple(out)


def bpe(alphabet, words, prefix="", **options):
    merges = learn_merges(words, 150, prefix)
    tokens = dict.fromkeys([*alphabet, *(left + right.removeprefix(prefix) for left, right in merges)])
    return {"type": "BPE", "vocab": {token: i for i, token in enumerate(tokens)}, "merges": merges} | options


@cache
def byte_bpe():
    words = [lead + word for word in [*WORDS, "   ", "\n\n", "000", "aaa", ".\n", "'s"] for lead in ("", " ")]
    return bpe(byte_letters("gpt2"), [tuple(spell(word.encode(), "gpt2")) for word in words])


def rank_file():
    raw = {letter: bytes([byte]) for byte, letter in enumerate(byte_letters("gpt2"))}
    tokens = (b"".join(map(raw.get, token)) for token in byte_bpe()["vocab"])
    return b"".join(b"%s %d\n" % (base64.b64encode(token), i) for i, token in enumerate(tokens))


def part(kind, **fields):
    return {"type": kind, **fields}


def sequence(key, *members):
    return part("Sequence", **{key: list(members)})


def split(pattern, behavior="Isolated", invert=False):
    return part("Split", pattern={"Regex": pattern}, behavior=behavior, invert=invert)


def swap(old, new):
    return part("Replace", pattern={"String": old}, content=new)


def tokenizer_json(model, added=(), **parts):
    """Return a tokenizer.json. Each of `added` is a special token's text, or its text and its options."""
    vocab = model["vocab"]
    ids = dict(vocab) if isinstance(vocab, dict) else {token: i for i, (token, _) in enumerate(vocab)}
    plain = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False) | {"special": True}
    entries = [(entry, {}) if isinstance(entry, str) else entry for entry in added]
    tokens = [{"id": ids.setdefault(text, len(ids)), "content": text} | plain | options for text, options in entries]
    if template := parts.pop("template", None):
        single = [{"Sequence" if name == "A" else "SpecialToken": {"id": name, "type_id": 0}} for name in template]
        special = {name: {"id": name, "ids": [ids[name]], "tokens": [name]} for name in template if name != "A"}
        pair = [*single, {"Sequence": {"id": "B", "type_id": 1}}]
        parts["post_processor"] = part("TemplateProcessing", single=single, pair=pair, special_tokens=special)
    return json.dumps({"version": "1.0", "added_tokens": tokens, **parts, "model": model}).encode()


BYTES = part("ByteLevel", add_prefix_space=False, trim_offsets=True, use_regex=True)
ONLY_BYTES = BYTES | {"use_regex": False}
METASPACE = part("Metaspace", replacement="▁", prepend_scheme="always", split=True)
BERT = part("BertNormalizer", clean_text=True, handle_chinese_chars=True, strip_accents=None, lowercase=True)
LETTERS = sorted(set("".join(WORDS) + ".,'"))


def over_bytes(*splits, added=("<|end|>",), model=None, **parts):
    pre_tokenizer = sequence("pretokenizers", *splits) if len(splits) > 1 else splits[0]
    return tokenizer_json(byte_bpe() | (model or {}), added, pre_tokenizer=pre_tokenizer, decoder=BYTES, **parts)


def unigram(byte_fallback=False):
    pieces = model_reference.message("Model", piece_model(byte_fallback=byte_fallback)).pieces
    vocab = [[piece.piece.decode(), piece.score] for piece in pieces]
    return part("Unigram", unk_id=0, vocab=vocab, byte_fallback=byte_fallback)


def precompiled():
    charsmap = model_reference.message("Model", piece_model()).normalizer.precompiled_charsmap
    return part("Precompiled", precompiled_charsmap=base64.b64encode(charsmap).decode())


@cache
def marked_bpe(byte_tokens=BYTE_TOKENS, more=()):
    alphabet = ["<unk>", "<s>", "</s>", *byte_tokens, "▁", *more, *LETTERS]
    words = [tuple(lead + word) for word in [*WORDS, "▁▁"] for lead in ("", "▁")]
    return bpe(alphabet, words, unk_token="<unk>", fuse_unk=True, byte_fallback=bool(byte_tokens))


def word_pieces():
    pieces = [*LETTERS, *(word[:3].lower() for word in WORDS), *(f"##{p}" for p in [*LETTERS[:-9], "ens", "ick"])]
    vocab = {token: i for i, token in enumerate(dict.fromkeys(["[UNK]", "[CLS]", "[SEP]", "[MASK]", *pieces]))}
    return part(
        "WordPiece", vocab=vocab, unk_token="[UNK]", continuing_subword_prefix="##", max_input_chars_per_word=20
    )


def word_level():
    vocab = {token: i for i, token in enumerate(dict.fromkeys(["<unk>", *WORDS, *LETTERS, *ODD]))}
    return part("WordLevel", vocab=vocab, unk_token="<unk>")


@cache
def affixed_bpe(prefix, suffix, more=""):
    words = [(word[0], *(prefix + letter for letter in word[1:])) for word in WORDS]
    words = [(*word[:-1], word[-1] + suffix) for word in words]
    alphabet = [
        "<unk>",
        *(start + letter + end for letter in [*LETTERS, *more] for start in ("", prefix) for end in ("", suffix)),
    ]
    options = {"continuing_subword_prefix": prefix or None, "end_of_word_suffix": suffix or None}
    return bpe(alphabet, words, prefix, unk_token="<unk>", **options)


_FROM_MARKS = [swap("▁", " "), part("ByteFallback"), part("Fuse")]
_LLAMA_DECODER = sequence("decoders", *_FROM_MARKS, part("Strip", content=" ", start=1, stop=0))
_ORDINARY = {"special": False, "normalized": True}

# For each family, a function that returns a tokenizer.json of its shape.
HUGGING_FACE = {
    "gpt2": lambda: over_bytes(BYTES, post_processor=BYTES),
    "roberta": lambda: over_bytes(
        BYTES | {"add_prefix_space": True},
        added=["<s>", "</s>", ("<mask>", {"lstrip": True, "normalized": True})],
        post_processor=part("RobertaProcessing", cls=["<s>", 406], sep=["</s>", 407]),
    ),
    "whisper": lambda: over_bytes(
        BYTES, added=["<|end|>", "<s>", ("<sep>", _ORDINARY)], template=["<s>", "A", "<|end|>"]
    ),
    "smollm": lambda: over_bytes(part("Digits", individual_digits=True), BYTES),
    "llama3": lambda: over_bytes(
        split(patterns.LLAMA3), ONLY_BYTES, added=["<s>"], model={"ignore_merges": True}, template=["<s>", "A"]
    ),
    "qwen": lambda: over_bytes(split(patterns.QWEN), ONLY_BYTES, normalizer=part("NFC")),
    "deepseek": lambda: over_bytes(
        *map(split, [patterns.DEEPSEEK_NUMBERS, patterns.DEEPSEEK_CJK, patterns.DEEPSEEK.replace(r"\r\n", "\r\n")]),
        ONLY_BYTES,
        added=["<｜end▁of▁sentence｜>", ("天气", _ORDINARY)],
        normalizer=sequence("normalizers"),
    ),
    "bloom": lambda: over_bytes(split(" ?[^(\\s|[.,!?…。，、।۔،])]+"), ONLY_BYTES),
    "falcon": lambda: over_bytes(part("Punctuation", behavior="Contiguous"), BYTES, split("[0-9][0-9][0-9]")),
    "bert": lambda: tokenizer_json(
        word_pieces(),
        ["[UNK]", "[CLS]", "[SEP]", "[MASK]", ("Café", _ORDINARY)],
        normalizer=BERT,
        pre_tokenizer=part("BertPreTokenizer"),
        decoder=part("WordPiece", prefix="##", cleanup=True),
        template=["[CLS]", "A", "[SEP]"],
    ),
    "t5": lambda: tokenizer_json(
        unigram(),
        ["<unk>", "</s>", "<sep>"],
        normalizer=precompiled(),
        pre_tokenizer=sequence("pretokenizers", part("WhitespaceSplit"), METASPACE),
        decoder=METASPACE,
        template=["A", "</s>"],
    ),
    "xlm-r": lambda: tokenizer_json(
        unigram(),
        ["<unk>", "<s>", "</s>", ("<mask>", {"lstrip": True})],
        normalizer=sequence(
            "normalizers",
            precompiled(),
            part("Strip", strip_left=False, strip_right=True),
            part("Replace", pattern={"Regex": " {2,}"}, content="▁"),
        ),
        pre_tokenizer=METASPACE,
        decoder=METASPACE,
        template=["<s>", "A", "</s>"],
    ),
    "llama2": lambda: tokenizer_json(
        marked_bpe(),
        ["<unk>", "<s>", ("</s>", {"normalized": True})],
        normalizer=sequence("normalizers", part("Prepend", prepend="▁"), swap(" ", "▁")),
        decoder=_LLAMA_DECODER,
        template=["<s>", "A"],
    ),
    "mistral": lambda: tokenizer_json(
        marked_bpe(),
        ["<unk>", "<s>", "</s>"],
        pre_tokenizer=METASPACE | {"prepend_scheme": "first", "split": False},
        decoder=_LLAMA_DECODER,
    ),
    "gemma": lambda: tokenizer_json(
        marked_bpe(tuple(token for token in BYTE_TOKENS if token != "<0x09>"), ("\t",)),
        ["<unk>", "<s>", ("\n\n", {"special": False}), ("▁▁", {"special": False})],
        normalizer=swap(" ", "▁"),
        pre_tokenizer=part("Split", pattern={"String": " "}, behavior="MergedWithPrevious", invert=False),
        decoder=sequence("decoders", *_FROM_MARKS),
    ),
    "unigram-bytes": lambda: tokenizer_json(unigram(True), pre_tokenizer=METASPACE, decoder=_LLAMA_DECODER),
    "unfused": lambda: tokenizer_json(marked_bpe(()) | {"fuse_unk": False}, pre_tokenizer=METASPACE, decoder=METASPACE),
    "no-unknown": lambda: tokenizer_json(marked_bpe(()) | {"unk_token": None}, pre_tokenizer=METASPACE),
    "suffix": lambda: tokenizer_json(
        affixed_bpe("", "</w>"), pre_tokenizer=part("Whitespace"), decoder=part("BPEDecoder", suffix="</w>")
    ),
    "prefix": lambda: tokenizer_json(
        affixed_bpe("##", ""),
        pre_tokenizer=part("WhitespaceSplit"),
        decoder=part("WordPiece", prefix="##", cleanup=False),
    ),
    "words": lambda: tokenizer_json(
        word_level(),
        [("token", {"single_word": True, "special": False}), ("<sep>", {"rstrip": True}), ("好", {"lstrip": True})],
        pre_tokenizer=part("Whitespace"),
    ),
    "ctc": lambda: tokenizer_json(
        word_level(),
        normalizer=swap(" ", "|"),
        pre_tokenizer=part("FixedLength", length=1),
        decoder=part("CTC", pad_token="<s>", word_delimiter_token="|", cleanup=True),
    ),
}


def units(tokens):
    return "".join(f"{token} {i}\n" for i, token in enumerate(tokens))


def _wenet_table(more=()):
    pieces = vocable.load(piece_model()).ids2tokens(range(3, 150))
    return {token: i for i, token in enumerate(dict.fromkeys(["<blank>", "<unk>", *more, *sorted(pieces)]))}


def _wenet_bpe():
    model = vocable.load(piece_model()).spec
    return vocable.Tokenizer(wenet.bpe(model, _wenet_table(["[NOISE]"]), ["[NOISE]"]))


def _dlib():
    words = [tuple(bytes([byte]).decode("latin-1") for byte in word.encode()) for word in WORDS]
    ids, merges = {chr(byte): byte for byte in range(256)}, []
    for left, right in learn_merges(words, 60):
        merges.append((ids[left], ids[right]))
        ids[left + right] = len(ids)
    return vocable.Tokenizer(dlib.build(merges))


# For each kind of tokenizer, a function that returns a small one.
FAMILIES = {
    "character table": lambda: vocable.load(units(["<blk>", "<unk>", "▁", *LETTERS]).encode()),
    "WeNet char": lambda: vocable.Tokenizer(wenet.char(_wenet_table(["[NOISE]"]))),
    "WeNet BPE": _wenet_bpe,
    "Paraformer": lambda: vocable.Tokenizer(
        wenet.paraformer(_wenet_table(["hel@@", "lo", "the"]), {"hello": "hel@@ lo", "the": "the"})
    ),
    "SentencePiece unigram": lambda: vocable.load(piece_model(normalization_rule_name="identity")),
    "SentencePiece BPE": lambda: vocable.load(
        piece_model(model_type="bpe", normalization_rule_name="identity", byte_fallback=True)
    ),
    "icefall byte BPE": lambda: vocable.load(piece_model(letters=True, user_defined_symbols="<blk>,<sos/eos>")),
    "tiktoken": lambda: vocable.load(rank_file(), pattern="cl100k", special_tokens={"<|end|>": 406}),
    "Hugging Face byte-level BPE": lambda: vocable.load(HUGGING_FACE["whisper"]()),
    "Hugging Face BPE": lambda: vocable.load(HUGGING_FACE["llama2"]()),
    "Hugging Face Unigram": lambda: vocable.load(
        tokenizer_json(unigram(), ["</s>"], pre_tokenizer=METASPACE, decoder=METASPACE, template=["A", "</s>"])
    ),
    "Hugging Face WordPiece": lambda: vocable.load(HUGGING_FACE["bert"]()),
    "dlib": _dlib,
}
