"""A Document for a terminal."""

import io
import shutil
from typing import TextIO

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table as RichTable
from rich.text import Text

from vocable._util.messages import escape_controls
from vocable.display.document import Bars, Cell, Document, Heading, Part, Sentence, Table, Tokens

_TONES = {"plain": "", "good": "bold green", "bad": "bold red"}
_TOKEN_STYLES = tuple(f"black on color({number})" for number in (153, 157, 229, 183, 223))
_LOST_STYLE = "bold bright_white on red"
_BAR_CELLS = 30
_FILE_WIDTH = 120


def render_rich(document: Document) -> RenderableType:
    """Return `document` for rich to print."""
    shown: list[RenderableType] = [_make_text(document.title, "bold")] if document.title else []
    for before, part in zip([None, *document.parts], document.parts, strict=False):
        stands_apart = isinstance(part, Bars) or (isinstance(part, Table) and any(part.header))
        if isinstance(part, Heading) or (stands_apart and not isinstance(before, Heading)):
            shown.append(Text())
        shown.append(_render_part(part))
    return Group(*shown)


def write(document: Document, file: TextIO) -> None:
    """Print `document`, in colour if `file` is a terminal."""
    console = Console(file=file, width=None if file.isatty() else _FILE_WIDTH, force_jupyter=False)
    with console.capture() as captured:  # rich would turn a closed pipe into its own exit
        console.print(render_rich(document))
    file.write("".join(line.rstrip(" ") + "\n" for line in captured.get().split("\n")[:-1]))


def render_text(document: Document) -> str:
    """Return `document` without colour."""
    text = io.StringIO()
    width = shutil.get_terminal_size((_FILE_WIDTH, 0)).columns
    Console(file=text, width=width, color_system=None, force_jupyter=False).print(render_rich(document))
    return "\n".join(line.rstrip(" ") for line in text.getvalue().split("\n")[:-1])


def _make_text(text: str, style: str = "") -> Text:
    return Text(escape_controls(text), style)  # a Text is never read as markup


def _render_cell(cell: Cell) -> Text:
    if isinstance(cell, str):
        return _make_text(cell)
    # The spaces and brackets carry the same facts where there is no colour.
    return Text(" ").join(
        _make_text(f"⟦{token.text}⟧", _LOST_STYLE)
        if token.loss
        else _make_text(token.text.replace(" ", "␣"), _TOKEN_STYLES[at % len(_TOKEN_STYLES)])
        for at, token in enumerate(cell.tokens)
    )


def _render_part(part: Part) -> RenderableType:
    match part:
        case Heading():
            return _make_text(part.text, "bold underline")
        case Sentence():
            return _make_text(part.text, _TONES[part.tone])
        case Tokens():
            return _render_cell(part)
        case Table():
            return _render_table(part)
        case Bars():
            return _render_bars(part)


def _render_table(part: Table) -> RichTable:
    has_header = any(part.header)
    table = RichTable(box=box.SIMPLE_HEAD if has_header else None, show_header=has_header, show_edge=False)
    table.pad_edge, table.padding = False, (0, 0 if has_header else 1, 0, 1)
    for name, align in zip(part.header, part.align, strict=True):
        table.add_column(_make_text(name), justify="right" if align == "r" else "left", overflow="fold")
    for row in part.rows:
        table.add_row(*map(_render_cell, row))
    return table


def _render_bars(part: Bars) -> RenderableType:
    grid = RichTable.grid(padding=(0, 1))
    for justify in ("right", "left", "left"):
        grid.add_column(justify=justify, overflow="fold")
    most = max((size for _, size, _ in part.bars), default=0) or 1
    for label, size, words in part.bars:
        cells = round(size / most * _BAR_CELLS)
        grid.add_row(_make_text(label), Text("█" * cells or ("▏" if size else ""), "blue"), _make_text(words))
    return Group(_make_text(part.title, "italic"), grid)
