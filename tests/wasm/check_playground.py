"""The playground in Chromium, opened as a file. `make wasm-test` runs this."""

import json
import shutil

import pytest
from model_samples import rank_file
from support import ROOT, write

import vocable

# `make unit` imports every file to look for examples, and does not install selenium.
webdriver = pytest.importorskip("selenium.webdriver")
WebDriverWait = pytest.importorskip("selenium.webdriver.support.wait").WebDriverWait

PAGE = ROOT / "build/wasm/playground.html"
MARKUP = "<img src=x onerror=document.title='ran'>"


@pytest.fixture(scope="module")
def browser():
    if (driver := shutil.which("chromedriver")) is None:
        pytest.fail("needs Chromium and its driver, such as Debian's package chromium-driver")
    options = webdriver.ChromeOptions()
    for flag in ("headless", "no-sandbox", "disable-gpu", "host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


class Page:
    def __init__(self, browser):
        self.browser = browser
        browser.get_log("performance")
        browser.get(PAGE.as_uri())
        self.wait(lambda: self.find("main section"))

    def find(self, selector):
        return self.browser.find_elements("css selector", selector)

    def read(self, selector):
        return [element.get_property("textContent") for element in self.find(selector)]

    def wait(self, condition):
        WebDriverWait(self.browser, 30, 0.05).until(lambda _: condition())

    def choose(self, *paths):
        self.find("input[type=file]")[0].send_keys("\n".join(map(str, paths)))
        self.wait(lambda: all(path.name in title for path, title in zip(paths, self.read("h2"), strict=False)))

    def type(self, text):
        (box,) = self.find("#text")
        box.clear(), box.click()
        self.browser.execute_cdp_cmd("Input.insertText", {"text": text})

    def ids(self, panel):
        return list(map(int, self.read(".ids")[panel].split()))


@pytest.fixture
def page(browser):
    """Each test also checks that the page made no request, and logged no error."""
    yield Page(browser)
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = {it["params"]["request"]["url"] for it in events if it["method"] == "Network.requestWillBeSent"}
    assert (requests - {"data:,"}, browser.get_log("browser")) == ({PAGE.as_uri()}, [])


def export(folder, name, model, **options):
    tok = vocable.load(model, **options)
    tok.export(folder / name, "runtime")
    return tok, folder / name


def test_two_tokenizers_side_by_side(page, tmp_path):
    whole, first = export(tmp_path, "bytes.vocable", rank_file(), pattern="gpt2")
    table, second = export(tmp_path, "table.vocable", "<unk> 0\n你 1\n好 2\n".encode())
    page.choose(first, second)
    page.type(text := "🐊你好吗你吗")
    assert (page.ids(0), page.ids(1)) == (whole.encode(text), table.encode(text))
    assert page.read(".counts b") == [f"{len(tok.encode(text))} tokens" for tok in (whole, table)]
    assert (page.read(".tokens"), page.read(".tokens .lost")) == ([text] * 2, ["🐊", "吗", "吗"])
    assert page.read(".unknown") == ["None", "🐊 U+1F40A\n吗 U+5417 ×2\n"]
    assert len({it.value_of_css_property("background-color") for it in page.find(".tokens span")[:2]}) == 2


def test_dropped_text_is_shown(page, tmp_path):
    page.choose(export(tmp_path, "table.vocable", "你 0\n好 1\n".encode())[1])
    page.type("吗你呢好吧")
    assert (page.ids(0), page.read(".tokens .lost"), page.read(".decoded")[0]) == ([0, 1], ["吗", "呢", "吧"], "你好")


def test_text_tokens_and_names_stay_text(page, tmp_path):
    page.choose(export(tmp_path, f"{MARKUP}.vocable", rank_file(), pattern="gpt2")[1])
    page.type(text := f"</div></textarea>{MARKUP}<script>document.title='ran'</script>&amp;")
    assert (page.read(".tokens")[0], page.read(".decoded")[0]) == (text, text)
    assert (page.find("img"), len(page.find("script")), page.browser.title) == ([], 1, "vocable playground")


def test_a_wrong_file_is_named_and_a_dropped_one_replaces_it(page, tmp_path):
    page.choose(write(tmp_path / "tokenizer.json", "{}"))
    assert "no .vocable file" in page.find(".error")[0].text
    tok, path = export(tmp_path, "bytes.vocable", rank_file(), pattern="gpt2")
    box = page.find("section")[0].rect
    drag = {
        "x": box["x"] + 20,
        "y": box["y"] + 20,
        "data": {"items": [], "files": [str(path)], "dragOperationsMask": 1},
    }
    for step in ("dragEnter", "dragOver", "drop"):
        page.browser.execute_cdp_cmd("Input.dispatchDragEvent", drag | {"type": step})
    page.wait(lambda: page.ids(0))
    assert (page.ids(0), page.read(".error")[0]) == (tok.encode(page.find("#text")[0].get_property("value")), "")


def test_a_long_text_is_counted_whole_and_shown_in_part(page, tmp_path):
    page.choose(export(tmp_path, "table.vocable", b"a 0\n")[1])
    page.type("a" * 6000)
    assert (page.read(".counts b")[0], len(page.ids(0))) == ("6,000 tokens", 5000)
    assert page.read(".tokens")[0].endswith("a … and 1,000 more tokens")


def test_the_page_without_the_module_says_how_to_build_it(browser):
    browser.get((ROOT / "docs/playground.html").as_uri())
    assert "make wasm" in browser.find_element("id", "unbuilt").text
