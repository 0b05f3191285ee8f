"""The table of formats. Files, folders and the Hub all go by it."""

from vocable.formats.format_entry import Format
from vocable.formats.gguf import gguf_file
from vocable.formats.huggingface import reader, settings, sidecars, snapshots
from vocable.formats.own import runtime, stored
from vocable.formats.sentencepiece import model_file
from vocable.formats.tables import standalone, tiktoken
from vocable.formats.toolkits import (
    ctranslate2,
    dlib,
    espnet,
    fairseq,
    funasr,
    nemo,
    piper,
    speechbrain,
    tekken,
    wenet,
    whispercpp,
)

_ID_TABLES = ("tokens.txt", "units.txt")
_PIECE_FORMATS = ("sentencepiece", "bbpe")  # for a table, these settle whether it is in icefall's letters

# In order of preference: a folder's tokenizer is that of the first entry which has a file there.
TABLE = (
    Format("vocable", stored.read_file, stored.recognise, maybe_files=("*.json",)),
    Format("runtime", runtime.read_file, runtime.recognise, files=("*.vocable",)),
    Format("wenet", wenet.read_file, wenet.recognise, maybe_files=("*.yaml", "*.yml")),
    Format("espnet", espnet.read_file, espnet.recognise, maybe_files=("*.yaml", "*.yml")),
    Format("funasr", funasr.read_file, funasr.recognise, maybe_files=("config.yaml",), needs=funasr.NEEDS),
    Format("huggingface", reader.read_file, reader.recognise, files=("tokenizer.json",), needs=sidecars.FILES),
    Format(
        "huggingface",
        snapshots.read_file,
        snapshots.recognise,
        maybe_files=snapshots.VOCABULARIES,
        needs=settings.FILES,
    ),
    Format(
        "nemo",
        nemo.read_file,
        nemo.recognise,
        maybe_files=("model_config.yaml",),
        needs=("*.model",),
        options=("language",),
    ),
    Format("nemo", nemo.read_file, files=("*.nemo",), options=("language",)),
    Format("nemo", nemo.read_file, nemo.recognise_vocab, maybe_files=("vocab.txt",), needs=("tokenizer.model",)),
    Format("fairseq", fairseq.read_file, fairseq.recognise, maybe_files=fairseq.FILES, needs=("*.model",)),
    Format(
        "speechbrain",
        speechbrain.read_file,
        speechbrain.recognise,
        maybe_files=speechbrain.FILES,
        needs=("hyperparams.yaml",),
    ),
    Format("espnet", espnet.read_file, espnet.recognise_tokens, maybe_files=("tokens.txt",)),
    Format("tekken", tekken.read_file, tekken.recognise, maybe_files=("tekken.json", "tekken_*.json")),
    Format(
        "sentencepiece",
        model_file.read_file,
        model_file.recognise,
        files=("bpe.model", "bbpe.model"),
        maybe_files=("*.model", "*.bpemodel"),
        id_tables=_ID_TABLES,
        also=("bbpe",),
    ),
    Format(
        "tiktoken",
        tiktoken.read_file,
        tiktoken.recognise,
        files=("*.tiktoken", "tokenizer.model"),
        maybe_files=("tokens.txt", "*-tokens.txt"),
        options=("pattern", "special_tokens"),
    ),
    Format("dlib", dlib.read_file, dlib.recognise, maybe_files=("*.vocab", "*.dat")),
    Format(
        "ctranslate2", ctranslate2.read_file, ctranslate2.recognise, maybe_files=("vocabulary.json", "vocabulary.txt")
    ),
    Format("piper", piper.read_file, piper.recognise, maybe_files=("*.onnx.json", "config.json")),
    Format(
        "funasr",
        funasr.read_file,
        funasr.recognise_tokens,
        maybe_files=("tokens.json", "tokens.txt"),
        needs=("seg_dict",),
    ),
    Format("gguf", gguf_file.read_file, gguf_file.recognise, maybe_files=("*.gguf", "*.gguf.xz")),
    Format("whispercpp", whispercpp.read_file, whispercpp.recognise, maybe_files=("*ggml*.bin",)),
    Format(
        "table",
        standalone.read_file,
        standalone.recognise,
        files=(*_ID_TABLES, "*-tokens.txt", "tokens.json"),
        also=_PIECE_FORMATS,
    ),
    Format("vocab", standalone.read_file, files=("vocab.txt", "*.vocab"), also=("table",)),
    Format("table", standalone.read_file, files=("*_units.txt", "alphabet.txt")),
    Format("table", standalone.read_file, files=("words.txt",)),
)
FORMATS = tuple(dict.fromkeys(name for entry in TABLE for name in (entry.name, *entry.also)))
