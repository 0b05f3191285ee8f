"""Whatever a transcript holds, it stays text."""

import io
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from rich.console import Console
from support import write

import vocable
from vocable.reports import audit, compare

HOSTILE = [
    "<script>document.title='ran'</script>",
    '"><img src=x onerror=alert(1)></td></table><!--',
    "\x1b[2J\x1b]0;title\x07 \x9b31m \u202egnp.exe",
    "=1+1 [bold]markup[/oops] :smile: $x$",
]
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """Each report, with hostile text as transcript, key, word of the vocabulary and name of the model."""
    folder = tmp_path_factory.mktemp("views")
    records = ({"id": text, "text": text, "duration": 0.01} for text in HOSTILE)
    corpus = write(folder / "a.jsonl", "\n".join(map(json.dumps, records)))
    table = write(folder / "units.txt", "<unk> 0\n<script> 1\n\x1b[2J 2\n=A1 3\n")
    words = vocable.load({"tokenizer_conf": {"symbol_table_path": str(table), "split_with_space": True}})
    letters = vocable.load(b"<unk> 0\n< 1\ns 2\n= 3\n")
    return {
        "audit": audit(words, corpus, name=HOSTILE[0] + HOSTILE[2]),
        "compare": compare({HOSTILE[0]: words, HOSTILE[2]: letters}, corpus),
        "show": words.show(" ".join(HOSTILE)),
    }


@pytest.fixture(params=["audit", "compare", "show"])
def report(request, reports):
    return reports[request.param]


def test_an_audit_is_titled_by_its_model(reports):
    assert reports["audit"].document().title == f"Audit of {reports['audit'].model}"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.classes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.classes.append(dict(attributes).get("class"))
        assert not {"src", "href", "onerror"} & set(dict(attributes))

    def handle_data(self, data):
        self.text += data


def test_the_terminal_gets_colours_and_no_other_escape(report):
    out = io.StringIO()
    Console(file=out, force_terminal=True, color_system="256", width=400).print(report)
    text, colours = re.subn("\x1b\\[[0-9;]*m", "", out.getvalue())
    assert colours > 0
    assert not UNSAFE.search(text + str(report))
    assert "<script>" in text and "\\x1b[2J" in text


def test_markup_and_formulas_stay_text(reports):
    assert "[bold]markup[/oops]" in str(reports["audit"])
    assert not re.search(r"<t[dh][^>]*>=", reports["audit"].to_html())


def test_json_is_safe_to_print_and_exact(reports, report):
    assert not UNSAFE.search(report.to_json())
    assert json.loads(reports["audit"].to_json())["samples"][2]["text"] == HOSTILE[2]


def test_html_holds_no_element_from_a_transcript(report):
    for html in (report.to_html(), report._repr_html_()):
        page = Page(html)
        assert not {"script", "img", "link"} & set(page.tags)
        assert "<script>" in page.text and not UNSAFE.search(page.text)


def test_show_marks_what_is_lost():
    shown = vocable.load("你 0\n好 1\n".encode()).show("你好吗")
    assert (shown.ids, shown.decoded) == ([0, 1], "你好")
    assert "你 好 ⟦吗⟧" in str(shown) and "U+5417" in str(shown)
    assert Page(shown._repr_html_()).classes.count("token lost") == 1


def test_a_real_browser_shows_the_page_and_runs_nothing(reports, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if browser is None:
        pytest.skip("needs Chromium, such as Debian's package chromium")
    # Without the page's own policy against scripts, so that escaping alone must hold.
    html = re.sub("<meta http-equiv[^>]*>", "", reports["audit"].to_html())
    probe = "<script>document.body.append('bar:' + document.querySelector('.bar').offsetWidth)</script>"
    path = write(tmp_path / "audit.html", html.replace("</body>", probe + "</body>"))
    offline = ["--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = [
        browser,
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        f"--user-data-dir={tmp_path / 'profile'}",
        *offline,
    ]
    done = subprocess.run([*command, "--dump-dom", path.as_uri()], capture_output=True, timeout=120, check=True)
    page = Page(done.stdout.decode())
    assert (page.tags.count("script"), "img" in page.tags, "<title>ran" in done.stdout.decode()) == (1, False, False)
    assert HOSTILE[0] in page.text and "token lost" in page.classes
    assert int(re.search(r"bar:(\d+)", page.text)[1]) > 100
