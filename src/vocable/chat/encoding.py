"""A chat's ids and its mask."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from typing import Any
from weakref import WeakKeyDictionary

from vocable.chat.templates import Rendered, Template
from vocable.chat.turns import Messages, find_turns
from vocable.engine.base import BaseTokenizer
from vocable.errors import UnsupportedError, UsageError, WrongTypeError, shown
from vocable.formats.huggingface import sidecars
from vocable.spec import Protect

# As variables, these options of transformers' would be passed over in silence.
_NOT_VARIABLES = {"messages", "tokenize", "padding", "truncation", "max_length", "continue_final_message"}
_NOT_VARIABLES |= {"return_dict", "return_tensors", "return_assistant_tokens_mask", "tokenizer_kwargs"}
_REASONING = ("reasoning_content", "thinking", "reasoning")  # templates read one of the first two
_MOST_TEMPLATES = 16


class Chat:
    """A chat as a model takes it, from `Tokenizer.encode_chat`. Two are equal if their ids and masks are. It pickles.

    Args:
        ids: The ids.
        text: What the template gave.
        mask: The mask, a function that finds it, or the reason why there is none.

    Examples:
        >>> vocable.chat.Chat([5, 7], "ab", [0, 1]).mask
        [0, 1]
    """

    def __init__(self, ids: list[int], text: str, mask: list[int] | Callable[[], list[int]] | str) -> None:
        self.ids, self.text, self._mask = ids, text, mask

    @property
    def mask(self) -> list[int]:
        """For each id, 1 on the assistant's content and its end-of-turn token, and else 0.

        Where the template has `generation` blocks, those decide. If the turns cannot be found reliably, reading this
        raises UnsupportedError.
        """
        if isinstance(mask := self._settle_mask(), str):
            raise UnsupportedError(mask)
        return mask

    def _settle_mask(self) -> list[int] | str:
        if callable(find := self._mask):
            try:
                self._mask = find()
            except UnsupportedError as error:
                self._mask = str(error)
        assert not callable(self._mask)
        return self._mask

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Chat) and (self.ids, self._settle_mask()) == (other.ids, other._settle_mask())

    def __reduce__(self) -> tuple[object, ...]:
        return Chat, (self.ids, self.text, self._settle_mask())

    def __repr__(self) -> str:
        return f"<Chat of {len(self.ids)} ids>"


class _Model:
    """What a tokenizer's chats share."""

    def __init__(self, tok: BaseTokenizer) -> None:
        spec = tok.spec
        ids = {it.id for step in spec.steps if isinstance(step, Protect) for it in step.tokens if it.special}
        self.special = {spec.vocabulary.token(token_id) for token_id in ids}
        self.guarded = ids - {tok.unknown_id}
        self.sources, self.compiled = sidecars.list_chat_templates(spec), dict[str, Template]()
        roles = {f"{role}_token": spec.vocabulary.token(i) for role, i in spec.roles if i < len(spec.vocabulary)}
        config = sidecars.config_of(spec)
        if isinstance(extra := config.get("extra_special_tokens"), dict):
            config |= extra
        self.tokens = roles | {name: value for name, value in config.items() if name.endswith("_token")}

    def choose_template(self, asked: object, *, has_tools: bool) -> Template:
        if not isinstance(asked, str | None):
            raise WrongTypeError(f"chat_template must be a template's name or text, not {shown(asked)}")
        name = ("tool_use" if has_tools and "tool_use" in self.sources else "default") if asked is None else asked
        if name not in self.sources and "{" not in name:
            known = f"It has {', '.join(self.sources)}" if self.sources else "A model's folder or GGUF file holds it"
            raise UsageError(f"this tokenizer has no {name} chat template. {known}; or pass one as chat_template.")
        if (template := self.compiled.get(name)) is None:
            if len(self.compiled) >= _MOST_TEMPLATES:
                self.compiled.clear()
            template = self.compiled[name] = Template(self.sources.get(name, name), self.special)
        return template


_MODELS: WeakKeyDictionary[BaseTokenizer, _Model] = WeakKeyDictionary()


def encode_chat(
    tok: BaseTokenizer, messages: Messages, add_generation_prompt: bool, variables: Mapping[str, Any]
) -> Chat:
    """Do what `Tokenizer.encode_chat` describes."""
    messages = _check_messages(messages)
    if names := sorted(_NOT_VARIABLES & variables.keys()):
        raise UsageError(
            f"encode_chat has no option {names[0]}. It gives plain lists, which are neither cut nor padded."
        )
    for name in ("tools", "documents"):
        listed = variables.get(name) or []
        if not isinstance(listed, list | tuple) or not all(isinstance(item, Mapping) for item in listed):
            raise WrongTypeError(f"{name} must be a list of dicts, such as JSON schemas, not {shown(listed)}")
    model = _MODELS.get(tok) or _MODELS.setdefault(tok, _Model(tok))
    template = model.choose_template(variables.get("chat_template"), has_tools=variables.get("tools") is not None)
    given = {"tools": None, "documents": None, **model.tokens, **variables}
    given |= {name: template.mark(it) for name, it in given.items() if name.endswith("_token") and isinstance(it, str)}

    def render(messages: Messages, prompts: bool) -> Rendered:
        return template.render(messages, given | {"add_generation_prompt": prompts})

    whole = render(messages, add_generation_prompt)
    template.check_unmarked(whole, messages, variables)
    own_ends = [end for _, end in whole.special]
    rows = tok._encoder.locate_batch([whole.text], 1, False, False, 0, own_ends)
    ids = rows.row(0)
    if sum(map(model.guarded.__contains__, ids)) > len(own_ends):
        raise UnsupportedError("this vocabulary makes a special token out of plain text in these messages")

    def find_mask() -> list[int]:
        places = (
            whole.generated
            if template.marks_generation
            else find_turns(render, messages, whole, model.tokens.get("eos_token", ""))
        )
        starts, ends = (rows.positions(column).tolist() for column in (0, 1))
        mask = [0] * len(ids)
        for start, end in zip(places[::2], places[1::2], strict=True):
            first, last = bisect_right(ends, start), bisect_left(starts, end)
            # The special token before a turn may have taken the whitespace that starts it.
            first += first < last and starts[first] < start and ids[first] in model.guarded
            mask[first:last] = [1] * (last - first)
        return mask

    return Chat(ids, whole.text, find_mask)


def _check_messages(messages: object) -> Messages:
    """Return a copy of `messages`, since the mask is found later, with their reasoning under both of its names."""
    if not isinstance(messages, list | tuple) or not messages:
        raise WrongTypeError(f"messages must be a list of one or more dicts, not {shown(messages)}")
    copies = []
    for at, message in enumerate(messages):
        if not isinstance(message, Mapping) or not isinstance(message.get("role"), str) or not message["role"]:
            raise UsageError(f"message {at} must be a dict with a role and content, not {shown(message)}")
        reasoning = next((message[name] for name in _REASONING if message.get(name) is not None), None)
        copies.append(
            dict(message) if reasoning is None else {"thinking": reasoning, **message, "reasoning_content": reasoning}
        )
    return copies
