"""Finding the assistant's turns in the text of a template that does not mark them.

A turn starts where the generation prompt for the messages before it ends. Templates rewrite earlier turns, for example
to drop their reasoning, so a place is carried from one rendering to another by counting special tokens.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from vocable.chat.templates import Rendered
from vocable.errors import UnsupportedError, UsageError

Messages: TypeAlias = Sequence[Mapping[str, Any]]
Render: TypeAlias = Callable[[Messages, bool], Rendered]  # with or without the generation prompt
_LIKE_ASSISTANT = ("assistant", "model", "gpt", "bot", "chatbot", "ai")
_PROBE = "A probe of the template."


class _Unreliable(Exception):
    """Why a turn cannot be found."""


def find_turns(render: Render, messages: Messages, whole: Rendered, eos: str) -> list[int]:
    """Return where each assistant's turn starts and ends in `whole`, in turn. Raises UnsupportedError."""
    places: list[int] = []
    for at, message in enumerate(messages):
        if (role := message["role"]) != "assistant":
            if role.strip().lower() in _LIKE_ASSISTANT:
                raise UnsupportedError(f"message {at} has the role {role!r}. For a mask, call it 'assistant'.")
            continue
        try:
            if not places:
                closing = _list_closing_tokens(
                    render([*messages[:at], {"role": "assistant", "content": _PROBE}], False)
                )
            start = _find_start(render, messages[:at], whole)
            end = _find_end(render(messages[: at + 1], False), closing, whole, eos)
            # Reasoning may be cut from the front of the content, but its last line stays.
            content = message.get("content")
            last_line = (
                content.strip().rpartition("\n")[2].rpartition(">")[2].strip() if isinstance(content, str) else ""
            )
            if not max(places[-1:], default=0) <= start <= end or last_line not in whole.text[start:end]:
                raise _Unreliable("its content is not in its turn")
        except (_Unreliable, UsageError) as cause:
            raise UnsupportedError(
                f"the mask cannot be found for message {at}: {cause}. Put {{% generation %}} and {{% endgeneration %}} "
                "around the assistant's part of the template, and pass that as chat_template."
            ) from None
        places += start, end
    return places


def _list_closing_tokens(probed: Rendered) -> list[str]:
    """Return the special tokens after the last answer. The first ends the turn, and any others end the text."""
    if (at := probed.text.find(_PROBE)) < 0:
        raise _Unreliable("the template leaves out an answer's content")
    return [token for token, end in probed.special if end > at]


def _carry(part: Rendered, count: int, whole: Rendered) -> tuple[int, str]:
    """Return where the first `count` special tokens of `part` end in `whole`, and the text after them in `part`."""
    if [token for token, _ in part.special[:count]] != [token for token, _ in whole.special[:count]]:
        raise _Unreliable("the template changes earlier turns when more follow")
    return (whole.special[count - 1][1], part.text[part.special[count - 1][1] :]) if count else (0, part.text)


def _find_start(render: Render, before: Messages, whole: Rendered) -> int:
    prompt = render(before, True)
    at, rest = _carry(prompt, len(prompt.special), whole)
    if whole.text.startswith(rest, at):
        return at + len(rest)
    # The prompt may end with words that a finished turn lacks, such as <think>.
    words = re.finditer(r"[\s>]", rest)
    shared = max((word.end() for word in words if whole.text.startswith(rest[: word.end()], at)), default=0)
    if len(rest) - shared > len(prompt.text) - len(render(before, False).text):
        raise _Unreliable("the template changes earlier turns when more follow")
    return at + shared


def _find_end(finished: Rendered, closing: list[str], whole: Rendered, eos: str) -> int:
    count = len(finished.special) - len(closing)
    if count < 0 or [token for token, _ in finished.special[count + 1 :]] != closing[1:]:
        raise _Unreliable("its turn does not end as others do")
    at, rest = _carry(finished, count, whole)
    if closing and count < len(whole.special):
        end = whole.special[count][1]
        # Command R7B closes the response, and then the turn.
        return (
            end + len(eos)
            if eos in closing[1:2] and whole.special[count + 1 : count + 2] == [(eos, end + len(eos))]
            else end
        )
    if closing or not whole.text.startswith(rest.rstrip(), at):
        raise _Unreliable("its turn ends in another way when more follow")
    return at + len(rest.rstrip())
