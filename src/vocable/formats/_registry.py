"""The table of formats. Files, folders and the Hub all go by it."""

from vocable.formats import _runtime, stored
from vocable.formats._format import Format
from vocable.formats.huggingface import reader, settings, sidecars, snapshots
from vocable.formats.sentencepiece import model_file
from vocable.formats.tables import lone_table, tiktoken
from vocable.formats.toolkits import (
    _ctranslate2,
    _espnet,
    _fairseq,
    _funasr,
    _gguf,
    _nemo,
    _piper,
    _speechbrain,
    _tekken,
    _whispercpp,
    dlib,
    wenet,
)

_ID_TABLES = ("tokens.txt", "units.txt")
_PIECE_FORMATS = ("sentencepiece", "bbpe")  # for a table, these settle whether it is in icefall's letters

# In order of preference: a folder's tokenizer is that of the first entry which has a file there.
TABLE = (
    Format("vocable", stored.read_file, stored.recognise, maybe_files=("*.json",)),
    Format("runtime", _runtime.read_file, _runtime.recognise, files=("*.vocable",)),
    Format("wenet", wenet.read_file, wenet.recognise, maybe_files=("*.yaml", "*.yml")),
    Format("espnet", _espnet.read_file, _espnet.recognise, maybe_files=("*.yaml", "*.yml")),
    Format("funasr", _funasr.read_file, _funasr.recognise, maybe_files=("config.yaml",), needs=_funasr.NEEDS),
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
        _nemo.read_file,
        _nemo.recognise,
        maybe_files=("model_config.yaml",),
        needs=("*.model",),
        options=("language",),
    ),
    Format("nemo", _nemo.read_file, files=("*.nemo",), options=("language",)),
    Format("nemo", _nemo.read_file, _nemo.recognise_vocab, maybe_files=("vocab.txt",), needs=("tokenizer.model",)),
    Format("fairseq", _fairseq.read_file, _fairseq.recognise, maybe_files=_fairseq.FILES, needs=("*.model",)),
    Format(
        "speechbrain",
        _speechbrain.read_file,
        _speechbrain.recognise,
        maybe_files=_speechbrain.FILES,
        needs=("hyperparams.yaml",),
    ),
    Format("espnet", _espnet.read_file, _espnet.recognise_tokens, maybe_files=("tokens.txt",)),
    Format("tekken", _tekken.read_file, _tekken.recognise, maybe_files=("tekken.json", "tekken_*.json")),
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
        "ctranslate2", _ctranslate2.read_file, _ctranslate2.recognise, maybe_files=("vocabulary.json", "vocabulary.txt")
    ),
    Format("piper", _piper.read_file, _piper.recognise, maybe_files=("*.onnx.json", "config.json")),
    Format(
        "funasr",
        _funasr.read_file,
        _funasr.recognise_tokens,
        maybe_files=("tokens.json", "tokens.txt"),
        needs=("seg_dict",),
    ),
    Format("gguf", _gguf.read_file, _gguf.recognise, maybe_files=("*.gguf", "*.gguf.xz")),
    Format("whispercpp", _whispercpp.read_file, _whispercpp.recognise, maybe_files=("*ggml*.bin",)),
    Format(
        "table",
        lone_table.read_file,
        lone_table.recognise,
        files=(*_ID_TABLES, "*-tokens.txt", "tokens.json"),
        also=_PIECE_FORMATS,
    ),
    Format("vocab", lone_table.read_file, files=("vocab.txt", "*.vocab"), also=("table",)),
    Format("table", lone_table.read_file, files=("*_units.txt", "alphabet.txt")),
    Format("table", lone_table.read_file, files=("words.txt",)),
)
FORMATS = tuple(dict.fromkeys(name for entry in TABLE for name in (entry.name, *entry.also)))
