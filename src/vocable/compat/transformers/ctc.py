"""vocable under wav2vec2's tokenizer, which transformers has only in Python."""

import re
from typing import Any

from vocable._native import _core
from vocable.compat.transformers.base import Accelerated, Engine, Plan
from vocable.engine import padding
from vocable.errors import UnsupportedError, VocableError
from vocable.spec import Characters, Decoder, Replace, Spec, Unknown
from vocable.tokenizer import Tokenizer
from vocable.vocabulary import Vocabulary


def _read_state(tokenizer: Any) -> tuple[Any, ...]:
    """All that the results depend on. The tables are the tokenizer's own, not copies."""
    roles = tokenizer._special_tokens_map
    return (
        tokenizer.encoder,
        tokenizer.decoder,
        tokenizer._added_tokens_encoder,
        {role: str(token) for role, token in roles.items()},
        str(getattr(tokenizer, "_word_delimiter_token", None)),
        tokenizer.replace_word_delimiter_char,
        tokenizer.do_lower_case,
    )


class _CtcEngine(Engine):
    def __init__(self, tokenizer: Any) -> None:
        self.state = tuple(dict(part) if isinstance(part, dict) else part for part in _read_state(tokenizer))
        self._upper = tokenizer.do_lower_case
        # Which spaces an added token swallows differs between versions, so texts with one go to transformers.
        whole = {*tokenizer._added_tokens_encoder, *tokenizer.all_special_tokens}
        self._added = re.compile("|".join(map(re.escape, whole)))
        self._is_bare = tokenizer.build_inputs_with_special_tokens([0]) == [0]
        super().__init__(type(tokenizer).__name__, lambda: self._build(tokenizer))

    def _build(self, tokenizer: Any) -> Tokenizer:
        ids = tokenizer.encoder | tokenizer._added_tokens_encoder
        tokens = tokenizer.convert_ids_to_tokens(list(range(len(ids))))
        if ids != {token: i for i, token in enumerate(tokens)} or tokenizer.unk_token not in tokenizer.encoder:
            raise UnsupportedError("its ids have gaps or repeats, or it has no unknown token")
        if not (delimiter := tokenizer.word_delimiter_token):
            raise UnsupportedError("it has no word delimiter")
        texts = {delimiter: tokenizer.replace_word_delimiter_char, tokenizer.pad_token: ""}
        respell = tuple((ids[token], text) for token, text in texts.items() if token in ids)
        return Tokenizer(
            Spec(
                "wav2vec2",
                Vocabulary.of([token.encode() for token in tokens]),
                (Replace(" ", delimiter),),
                Characters(),
                Unknown(tokenizer.encoder[tokenizer.unk_token]),
                Decoder(byte_tokens=False, respell=respell, collapse_repeats=True),
            )
        )

    def template(self, *, pair: bool, add_special: bool) -> list[padding.Entry] | None:
        return padding.template_of(None, pair=False) if self._is_bare and not pair else None

    def takes(self, plan: Plan) -> bool:
        # The Python class has rules of its own for the other columns, and for a text that cannot be cut as asked.
        cuts_plainly = plan.settings["truncation"] == "longest_first" and plan.settings["max_length"] != 0
        cuts_plainly &= plan.settings["stride"] is None
        return cuts_plainly and not self._upper and set(plan.names) <= {"input_ids", "attention_mask"}

    def rows(self, texts: list[str], plan: Plan) -> _core.Rows | None:
        rows = super().rows(texts, plan)
        return None if any(map(self._added.search, texts)) else rows


class CtcTokenizer(Accelerated):
    """Encodes single texts, and decodes frames to plain text."""

    def _vocable_engine(self) -> _CtcEngine:
        engine: _CtcEngine | None = self.__dict__.get("_vocable")
        if engine is None or engine.state != _read_state(self):
            engine = self.__dict__["_vocable"] = _CtcEngine(self)
        return engine

    def _decode(self, token_ids: Any, *more: Any, **options: Any) -> Any:
        rest = dict(options)
        cleans, groups = rest.pop("clean_up_tokenization_spaces", None), rest.pop("group_tokens", True)
        off = ("skip_special_tokens", "spaces_between_special_tokens", "output_word_offsets", "output_char_offsets")
        is_plain = groups and not more and all(name in off and not value for name, value in rest.items())
        if is_plain and type(token_ids) is list and (tok := self._vocable_engine().tok):
            try:
                text = tok.decode(token_ids).strip()
            except VocableError:
                pass  # transformers reads an id that it does not have as the unknown token
            else:
                text = text.lower() if self.do_lower_case else text
                cleans = self.clean_up_tokenization_spaces if cleans is None else cleans
                return self.clean_up_tokenization(text) if cleans else text
        return super()._decode(token_ids, *more, **options)
