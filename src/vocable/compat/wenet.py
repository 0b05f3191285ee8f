"""WeNet's `wenet.text` classes, and `init_tokenizer`.

Each class has its Tokenizer in `unwrapped`, and pickles with it, so a worker needs none of the files.

You can subclass any of them: `tokenize` and `detokenize` call what you override. An id outside the vocabulary
raises `IdError`, where WeNet raises `KeyError`. The other differences follow.

- Loading: files are read in the constructor, not on first use. Changing `symbol_table` or an attribute afterwards
  does not change the ids.
- Configs: `tokenizer`, `non_lang_syms_path`, `seg_dict_path` and `num_languages` may be missing.
- Files are read as any symbol table is: with a BOM, CRLF or a space token, and never with one id for two symbols.
- `SentencepieceTokenizer.vocab_size()` works every time. WeNet's replaces itself with a number.
- `WhisperTokenizer.ids2tokens` gives tokens that `tokens2ids` reads, like `b'<space>the'`. WeNet's gives decoded
  text.
- Whisper's vocabulary is found as `vocable.compat.whisper` finds it; `vocab` is a keyword and a key of
  `tokenizer_conf`.
- Extra arguments: those that WeNet drops are refused: `*args`, `**kwargs`, and Whisper's `non_lang_syms`.
- `HuggingFaceTokenizer` takes only `revision` and `token`, runs no remote code, and never applies
  `clean_up_tokenization_spaces`.
- Inner objects: `bpe_model`, `seg_dict`, and the objects of sentencepiece and transformers are absent.
- `vocable.speech.add_whisper_tokens` has timestamps and prompts, and refuses `yue` where the vocabulary has no
  token for it.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from vocable._io.files import StrPath
from vocable.compat.options import refuse
from vocable.compat.tiktoken_encoding import MissingToken
from vocable.errors import FormatError, UnsupportedError, shown
from vocable.formats.tables.symbols import TableSource
from vocable.formats.toolkits import wenet
from vocable.formats.toolkits.wenet import Symbols
from vocable.loading import load
from vocable.spec import Spec
from vocable.tokenizer import Tokenizer

__all__ = [
    "BaseTokenizer",
    "BpeTokenizer",
    "CharTokenizer",
    "HuggingFaceTokenizer",
    "ParaformerTokenizer",
    "SentencepieceTokenizer",
    "WhisperTokenizer",
    "init_tokenizer",
]


class BaseTokenizer(ABC):
    """What WeNet asks of a tokenizer. A subclass gives the six abstract members, and gets the other two."""

    def tokenize(self, line: str) -> tuple[list[str], list[int]]:
        """Return (tokens, ids)."""
        tokens = self.text2tokens(line)
        return tokens, self.tokens2ids(tokens)

    def detokenize(self, ids: Sequence[int]) -> tuple[str, list[str]]:
        """Return (text, tokens)."""
        tokens = self.ids2tokens(ids)
        return self.tokens2text(tokens), tokens

    @abstractmethod
    def text2tokens(self, line: str) -> list[str]:
        """Return the tokens of `line`."""

    @abstractmethod
    def tokens2text(self, tokens: Sequence[str]) -> str:
        """Return `tokens` joined as text."""

    @abstractmethod
    def tokens2ids(self, tokens: Sequence[str]) -> list[int]:
        """Return the ids of `tokens`."""

    @abstractmethod
    def ids2tokens(self, ids: Sequence[int]) -> list[str]:
        """Return the token of each id."""

    @abstractmethod
    def vocab_size(self) -> int:
        """Return the number of tokens."""

    @property
    @abstractmethod
    def symbol_table(self) -> dict[str, int]:
        """{token: id}."""


class _Shell(BaseTokenizer):
    """Implements WeNet's interface by passing each call on to a Tokenizer."""

    unwrapped: Tokenizer
    # Whether a pair of steps may run as one native call: only if no subclass has put its own in their place.
    _fuses_encoding = _fuses_decoding = True

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._fuses_encoding = cls.text2tokens is _Shell.text2tokens and cls.tokens2ids is _Shell.tokens2ids
        cls._fuses_decoding = cls.ids2tokens is _Shell.ids2tokens and cls.tokens2text is _Shell.tokens2text

    def tokenize(self, line: str) -> tuple[list[str], list[int]]:
        return self.unwrapped.tokenize(line) if self._fuses_encoding else super().tokenize(line)

    def detokenize(self, ids: Sequence[int]) -> tuple[str, list[str]]:
        return self.unwrapped.detokenize(ids) if self._fuses_decoding else super().detokenize(ids)

    def text2tokens(self, line: str) -> list[str]:
        return self.unwrapped.tokenize(line)[0]

    def tokens2text(self, tokens: Sequence[str]) -> str:
        return self.unwrapped.tokens2text(tokens)

    def tokens2ids(self, tokens: Sequence[str]) -> list[int]:
        return self.unwrapped.tokens2ids(tokens)

    def ids2tokens(self, ids: Sequence[int]) -> list[str]:
        return self.unwrapped.ids2tokens(ids)

    def vocab_size(self) -> int:
        return self.unwrapped.vocab_size()

    @property
    def symbol_table(self) -> dict[str, int]:
        return self.unwrapped.symbol_table


class CharTokenizer(_Shell):
    """A tokenizer with one token for each character, or for each word.

    Args:
        symbol_table: The id of each token, as a path or a dict.
        non_lang_syms: Symbols such as `[NOISE]` to keep whole, as a path or a list.
        split_with_space: Whether a token is a word instead of a character.
        connect_symbol: The text that joins tokens in decoding.
        unk: The unknown token.

    Raises:
        FileError: A file cannot be read.
        FormatError: A file is damaged.

    Examples:
        >>> CharTokenizer({"<unk>": 0, "你": 1, "▁": 2}).tokenize("你 好")
        (['你', '▁', '好'], [1, 2, 0])
    """

    def __init__(
        self,
        symbol_table: TableSource,
        non_lang_syms: Symbols = None,
        split_with_space: bool = False,
        connect_symbol: str = "",
        unk: str = "<unk>",
    ) -> None:
        is_path = isinstance(non_lang_syms, str | os.PathLike)
        self.non_lang_syms: list[str] = wenet.read_symbols(non_lang_syms) if is_path else list(non_lang_syms or ())  # type: ignore[arg-type]
        self.split_with_space, self.connect_symbol, self.unk = split_with_space, connect_symbol, unk
        self.unwrapped = Tokenizer(
            self._build_spec(symbol_table, None if non_lang_syms is None else self.non_lang_syms)
        )

    def _build_spec(self, table: TableSource, symbols: list[str] | None) -> Spec:
        return wenet.char(table, symbols, self.split_with_space, self.connect_symbol, self.unk)

    @cached_property
    def char_dict(self) -> dict[int, str]:
        """{id: token}."""
        return {token_id: token for token, token_id in self.symbol_table.items()}

    @property
    def _symbol_table(self) -> dict[str, int]:  # subclasses of WeNet's class read this name
        return self.unwrapped.symbol_table


class BpeTokenizer(CharTokenizer):
    """A tokenizer for Chinese characters and SentencePiece's pieces, in upper case.

    Args:
        bpe_model: The path of a SentencePiece model.
        symbol_table: The id of each token, as a path or a dict.
        non_lang_syms: Symbols such as `[NOISE]` to keep whole, as a path or a list.
        split_with_space: It has no effect, as in WeNet.
        connect_symbol: The text that joins tokens in decoding.
        unk: The unknown token.

    Raises:
        FileError: A file cannot be read.
        FormatError: A file is damaged.

    Examples:
        >>> tok = vocable.train(["HI"], kind="bpe", vocab_size=20, exact_size=False)
        >>> _ = tok.export("m.model", "sentencepiece")
        >>> BpeTokenizer("m.model", {"<unk>": 0, "你": 1, "▁HI": 2}).tokenize("你 hi")
        (['你', '▁HI'], [1, 2])
    """

    def __init__(
        self,
        bpe_model: StrPath,
        symbol_table: TableSource,
        non_lang_syms: Symbols = None,
        split_with_space: bool = False,
        connect_symbol: str = "",
        unk: str = "<unk>",
    ) -> None:
        self._model = bpe_model
        super().__init__(symbol_table, non_lang_syms, split_with_space, connect_symbol, unk)

    def _build_spec(self, table: TableSource, symbols: list[str] | None) -> Spec:
        return wenet.bpe(self._model, table, symbols, self.connect_symbol, self.unk)


class ParaformerTokenizer(CharTokenizer):
    """A tokenizer for Chinese characters, and for words whose pieces a dictionary lists.

    Args:
        symbol_table: The id of each token, as a path or a dict.
        seg_dict: The pieces of each word, as a path or a dict. Without it, the tokenizer only decodes.
        split_with_space: It has no effect, as in WeNet.
        connect_symbol: It has no effect, as in WeNet.
        unk: The unknown token.

    Raises:
        FileError: A file cannot be read.
        FormatError: A file is damaged.

    Examples:
        >>> ParaformerTokenizer({"<unk>": 0, "h@@": 1, "i": 2}, {"hi": "h@@ i"}).tokenize("hi")
        (['h@@', 'i'], [1, 2])
    """

    def __init__(
        self,
        symbol_table: TableSource,
        seg_dict: StrPath | Mapping[str, str] | None = None,
        split_with_space: bool = False,
        connect_symbol: str = "",
        unk: str = "<unk>",
    ) -> None:
        self._seg_dict = seg_dict
        super().__init__(symbol_table, None, split_with_space, connect_symbol, unk)

    def _build_spec(self, table: TableSource, symbols: list[str] | None) -> Spec:
        return wenet.paraformer(table, self._seg_dict, self.unk)


class SentencepieceTokenizer(_Shell):
    """A SentencePiece model, with its own ids.

    Args:
        model_path: The path of the model.
        **kwargs: Any other option is refused.

    Raises:
        FileError: A file cannot be read.
        FormatError: A file is damaged.
        UnsupportedError: There is an extra argument.

    Examples:
        >>> tok = vocable.train(["HI"], kind="bpe", vocab_size=20, exact_size=False)
        >>> _ = tok.export("m.model", "sentencepiece")
        >>> SentencepieceTokenizer("m.model").text2tokens("HI")
        ['▁HI']
    """

    def __init__(self, model_path: StrPath, **kwargs: Any) -> None:
        refuse("SentencepieceTokenizer", kwargs)
        self.model_path = model_path
        self.unwrapped = Tokenizer(wenet.sentencepiece(model_path))


class HuggingFaceTokenizer(_Shell):
    """A Hugging Face tokenizer. As in transformers, it matches special tokens in text, and adds none.

    Args:
        model: A Hub id, or a snapshot's folder.
        *args: Any other argument is refused.
        revision: A branch, tag or commit on the Hub.
        token: An access token for the Hub.
        **kwargs: Any other option is refused.

    Raises:
        FileError: A file cannot be read.
        FormatError: A file is damaged.
        UnsupportedError: There is an extra argument.

    Examples:
        >>> _ = vocable.train(["hi"], kind="char").export("tokenizer.json", "huggingface")
        >>> HuggingFaceTokenizer(".").text2tokens("hi")
        ['h', 'i']
    """

    def __init__(
        self, model: StrPath, *args: Any, revision: str | None = None, token: str | bool | None = None, **kwargs: Any
    ) -> None:
        refuse("HuggingFaceTokenizer", kwargs | ({"args": args} if args else {}))
        self.model = model
        self.unwrapped = load(model, revision=revision, token=token)

    def text2tokens(self, line: str) -> list[str]:
        return self.unwrapped.ids2tokens(self.unwrapped.encode(line, allow_special=True))


class WhisperTokenizer(BaseTokenizer):
    """Whisper's vocabulary, found as `vocable.compat.whisper.get_tokenizer` finds it.

    A token is the repr of its bytes with each space as `<space>`, such as `b'<space>the'`.

    Args:
        multilingual: Whether to use the multilingual vocabulary instead of the English one.
        num_languages: The number of language tokens: 99, or 100 for large-v3 and turbo.
        language: A language code or an English name. The default is English. It needs `multilingual`.
        task: "transcribe", the default, or "translate". It needs `multilingual`.
        non_lang_syms: It is refused, since WeNet ignores it.
        *args: Any other argument is refused.
        vocab: The path of a rank file. By default the vocabulary comes from an installed `whisper` package, or else
            from the Hub.
        **kwargs: Any other option is refused.

    Raises:
        UsageError: The language or the task is unknown.
        FileError: No vocabulary is found.
        UnsupportedError: There is an extra argument.

    Examples:
        >>> WhisperTokenizer(True).text2tokens("a")  # doctest: +SKIP
        ["b'a'"]
    """

    def __init__(
        self,
        multilingual: bool,
        num_languages: int = 99,
        language: str | None = None,
        task: str | None = None,
        non_lang_syms: Symbols = None,
        *args: Any,
        vocab: StrPath | None = None,
        **kwargs: Any,
    ) -> None:
        from vocable.compat.whisper import get_tokenizer

        given = {"args": args, "non_lang_syms": non_lang_syms}
        refuse("WhisperTokenizer", kwargs | {name: value for name, value in given.items() if value})
        self.multilingual, self.num_languages, self.language, self.task = multilingual, num_languages, language, task
        self.tokenizer = get_tokenizer(
            multilingual, num_languages=num_languages, language=language, task=task, vocab=vocab
        )
        self.unwrapped = self.tokenizer.unwrapped

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("i2t", "t2i")}

    @cached_property
    def i2t(self) -> dict[int, str]:
        """{id: token}."""
        return {i: repr(data).replace(" ", "<space>") for i, data in enumerate(self.unwrapped.spec.vocabulary.tokens)}

    @cached_property
    def t2i(self) -> dict[str, int]:
        """{token: id}."""
        return {token: token_id for token_id, token in self.i2t.items()}

    def tokenize(self, line: str) -> tuple[list[str], list[int]]:
        ids = self.tokenizer.encode(line)
        return list(map(self.i2t.__getitem__, ids)), ids

    def detokenize(self, ids: Sequence[int]) -> tuple[str, list[str]]:
        return self.unwrapped.decode(ids), self.ids2tokens(ids)

    def text2tokens(self, line: str) -> list[str]:
        return self.tokenize(line)[0]

    def tokens2text(self, tokens: Sequence[str]) -> str:
        return self.unwrapped.decode(self.tokens2ids(tokens))

    def tokens2ids(self, tokens: Sequence[str]) -> list[int]:
        try:
            return [self.t2i[token] for token in tokens]
        except KeyError as error:
            raise MissingToken(f"{shown(error.args[0])} is not a token of Whisper's, like \"b'<space>the'\"") from None

    def ids2tokens(self, ids: Sequence[int]) -> list[str]:
        return [repr(data).replace(" ", "<space>") for data in self.unwrapped.token_bytes(ids)]

    def vocab_size(self) -> int:
        return self.unwrapped.vocab_size()

    @property
    def symbol_table(self) -> dict[str, int]:
        return self.t2i


def init_tokenizer(configs: Mapping[str, Any]) -> BaseTokenizer:
    """Return the tokenizer that a training config describes. Keys that WeNet does not read are not read here.

    Args:
        configs: The parsed `train.yaml`, with `tokenizer` and `tokenizer_conf`.

    Raises:
        FormatError: A key is missing, or a file is damaged.
        UnsupportedError: The value of `tokenizer` is unknown.
        FileError: A file cannot be read.

    Examples:
        >>> init_tokenizer({"tokenizer_conf": {"symbol_table_path": {"<unk>": 0, "你": 1}}}).tokenize("你")
        (['你'], [1])
    """
    conf = configs.get("tokenizer_conf") if isinstance(configs, Mapping) else None
    if not isinstance(conf, Mapping):
        raise FormatError("init_tokenizer needs the config as a dict, with the tokenizer's files in 'tokenizer_conf'")
    kind, symbols, words = (
        configs.get("tokenizer", "char"),
        conf.get("non_lang_syms_path"),
        conf.get("split_with_space"),
    )

    def need(key: str) -> Any:
        if conf.get(key) is None:
            raise FormatError(f"the tokenizer {shown(kind)} needs {key} in 'tokenizer_conf'")
        return conf[key]

    if kind == "char":
        return CharTokenizer(need("symbol_table_path"), symbols, bool(words), conf.get("connect_symbol") or "")
    if kind == "bpe":
        return BpeTokenizer(need("bpe_path"), need("symbol_table_path"), symbols, bool(words))
    if kind == "paraformer":
        return ParaformerTokenizer(need("symbol_table_path"), conf.get("seg_dict_path"))
    if kind == "sentencepiece":
        return SentencepieceTokenizer(need("model_path"))
    if kind == "whisper":
        return WhisperTokenizer(need("is_multilingual"), conf.get("num_languages", 99), vocab=conf.get("vocab"))
    raise UnsupportedError(f"tokenizer: {shown(kind)} is not char, bpe, paraformer, whisper or sentencepiece")
