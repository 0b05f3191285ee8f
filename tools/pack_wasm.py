"""Put the WebAssembly binary into the ES module, and that into the playground's page: pack_wasm.py BUILD_FOLDER

MkDocs runs this as a hook. Until `make wasm` has run, the manual has the page without the module, and the page says so.
"""

import base64
import gzip
import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def fill_in(template: str, mark: str, text: str) -> str:
    before, after = (ROOT / template).read_text(encoding="utf-8").split(mark)
    return before + text + after


def pack(build: Path) -> None:
    # Compressed first, since a server's compression finds little in base64: that would cost 40% more.
    binary = base64.b64encode(gzip.compress((build / "vocable.wasm").read_bytes(), mtime=0)).decode()
    module = fill_in("wasm/vocable.js", "vocable.wasm goes here", binary)
    (build / "package/vocable.js").write_text(module, encoding="utf-8")
    page = fill_in("docs/playground.html", "/* vocable.js goes here */", module)
    (build / "playground.html").write_text(page, encoding="utf-8")
    print(f"{build / 'package/vocable.js'}: {len(gzip.compress(module.encode())) / 1000:.0f} kB compressed")


def on_post_build(config) -> None:
    if (page := ROOT / "build/wasm/playground.html").exists():
        shutil.copy(page, config.site_dir)


if __name__ == "__main__":
    pack(Path(sys.argv[1]))
