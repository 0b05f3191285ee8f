"""The base class of reports, which render as text, JSON and HTML."""

import json
import re
from abc import ABC, abstractmethod
from dataclasses import asdict
from typing import Any

from vocable.display.document import Document
from vocable.display.html_view import render_fragment, render_page


class Report(ABC):
    """A dataclass that renders as plain text, in a notebook, with rich, as JSON and as an HTML page."""

    @abstractmethod
    def document(self) -> Document:
        """Return what the views show.

        Examples:
            >>> tok = vocable.train(["hello world"], kind="char")
            >>> type(tok.show("hello").document()).__name__
            'Document'
        """

    def to_json(self) -> str:
        """Return every field as JSON. Control characters and text-direction marks are escaped.

        Examples:
            >>> tok = vocable.train(["hello world"], kind="char")
            >>> '"decoded": "hello"' in tok.show("hello").to_json()
            True
        """
        text = json.dumps(asdict(self), ensure_ascii=False, indent=2)  # type: ignore[call-overload]
        unsafe = "[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
        return re.sub(unsafe, lambda match: f"\\u{ord(match[0]):04x}", text)

    def to_html(self) -> str:
        """Return one page that needs no other file and runs no script.

        A transcript's markup stays text, and its control characters are shown as escapes.

        Examples:
            >>> tok = vocable.train(["hello world"], kind="char")
            >>> "<script>" in tok.show("<script>").to_html()
            False
        """
        return render_page(self.document())

    def _repr_html_(self) -> str:
        return render_fragment(self.document())

    def __rich__(self) -> Any:
        from vocable.display.terminal_view import render_rich  # late, as it imports rich

        return render_rich(self.document())

    def __repr__(self) -> str:
        from vocable.display.terminal_view import render_text

        return render_text(self.document())
