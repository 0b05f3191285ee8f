"""A Document as HTML, with no script and nothing to fetch."""

import html

from vocable._util.messages import escape_controls
from vocable.display.document import Bars, Cell, Document, Heading, Part, Sentence, Table, Tokens, TokenView

# Every rule is under .vocable, and text takes its colour from around it, so that a notebook's theme is left alone.
_STYLE = """
.vocable { font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
.vocable h1 { font-size: 1.5em; margin: 0 0 .5em }
.vocable h2 { font-size: 1.15em; margin: 1.8em 0 .5em; padding-bottom: .2em; border-bottom: 1px solid #8885 }
.vocable p { margin: .5em 0 }
.vocable .good, .vocable .bad { padding: .5em .8em; border-left: 4px solid; border-radius: 3px; font-weight: 600 }
.vocable .good { border-color: #2a9d55; background: #2a9d5520 }
.vocable .bad { border-color: #d33; background: #dd333320 }
.vocable .scroll { overflow-x: auto }
.vocable table { border-collapse: collapse; margin: .6em 0 }
.vocable th, .vocable td { padding: .25em 1.2em .25em 0; text-align: left; vertical-align: baseline;
  border-bottom: 1px solid #8882; overflow-wrap: break-word; white-space: pre-wrap; unicode-bidi: isolate }
.vocable th { font-size: .85em; opacity: .75 }
.vocable .r { text-align: right; font-variant-numeric: tabular-nums }
.vocable td.r { white-space: nowrap }
.vocable .token { display: inline-block; margin: 1px; padding: 0 .25em; min-height: 1.5em; border-radius: 3px;
  color: #111; background: #cfe3ff; white-space: pre-wrap; overflow-wrap: anywhere; unicode-bidi: isolate }
.vocable .token:nth-child(5n+2) { background: #cdf0d3 }
.vocable .token:nth-child(5n+3) { background: #fdf2b8 }
.vocable .token:nth-child(5n+4) { background: #e6d8fb }
.vocable .token:nth-child(5n) { background: #ffe0c2 }
.vocable .token.lost { color: #fff; background: #c62828; font-weight: 600 }
.vocable figure { margin: 1em 0; max-width: 46em }
.vocable figcaption { font-size: .85em; font-weight: 700; opacity: .75 }
.vocable .chart { display: grid; grid-template-columns: fit-content(40%) 1fr max-content; gap: 2px .7em;
  align-items: center; font-size: .9em }
.vocable .bar { height: 1.1em; background: #4a80d9; border-radius: 0 3px 3px 0 }
"""


def render_page(document: Document) -> str:
    """Return a whole page."""
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">\n"""
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{_escape(document.title or 'vocable')}</title>\n"
        "<style>:root { color-scheme: light dark } body { max-width: 66em; margin: 2em auto; padding: 0 1em }</style>\n"
        f"</head>\n<body>\n{render_fragment(document)}</body>\n</html>\n"
    )


def render_fragment(document: Document) -> str:
    """Return one element, to place in a notebook or a page."""
    title = f"<h1>{_escape(document.title)}</h1>\n" if document.title else ""
    parts = "".join(_render_part(part) + "\n" for part in document.parts)
    # The other two classes keep a notebook's MathJax away from dollar signs.
    return f'<div class="vocable tex2jax_ignore mathjax_ignore">\n<style>{_STYLE}</style>\n{title}{parts}</div>\n'


def _escape(text: str) -> str:
    return html.escape(escape_controls(text))


def _render_token(token: TokenView) -> str:
    spelled = None if token.spelled == token.text else f"spelled {token.spelled}"
    about = _escape(", ".join(filter(None, [token.loss, None if token.id is None else f"id {token.id}", spelled])))
    return f'<span class="token{" lost" if token.loss else ""}" title="{about}">{_escape(token.text)}</span>'


def _render_cell(cell: Cell) -> str:
    return _escape(cell) if isinstance(cell, str) else "".join(map(_render_token, cell.tokens))


def _render_row(tag: str, cells: tuple[Cell, ...], align: str) -> str:
    pairs = zip(cells, align, strict=True)
    return "<tr>" + "".join(f'<{tag} class="{side}">{_render_cell(cell)}</{tag}>' for cell, side in pairs) + "</tr>\n"


def _render_part(part: Part) -> str:
    match part:
        case Heading():
            return f"<h2>{_escape(part.text)}</h2>"
        case Sentence():
            return f'<p class="{part.tone}">{_escape(part.text)}</p>'
        case Tokens():
            return f"<p>{_render_cell(part)}</p>"
        case Table():
            header = _render_row("th", part.header, part.align) if any(part.header) else ""
            rows = "".join(_render_row("td", row, part.align) for row in part.rows)
            return f'<div class="scroll"><table>\n{header}{rows}</table></div>'
        case Bars():
            most = max((size for _, size, _ in part.bars), default=0) or 1
            bars = "".join(
                f'<bdi class="r">{_escape(label)}</bdi>'
                f'<div class="bar" style="width: {max(size / most, 0.003 if size else 0):.1%}"></div>'
                f"<span>{_escape(words)}</span>\n"
                for label, size, words in part.bars
            )
            return f'<figure><figcaption>{_escape(part.title)}</figcaption><div class="chart">\n{bars}</div></figure>'
