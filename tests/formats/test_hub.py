"""Loading by name, against a mock Hub on this machine."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from model_samples import part, tokenizer_json
from support import shared, write
from toolkit_samples import FILES, FOLDERS, config, folder, tar

import vocable
from vocable.formats import hub
from vocable.formats.toolkits import whisper

LOAD = """
import sys, time, vocable, vocable.limits
from huggingface_hub import constants
time.sleep = lambda seconds: None  # the client's pauses between tries
vocable.limits.HUB_SECONDS, constants.HF_HUB_DOWNLOAD_TIMEOUT = eval(sys.argv[3])
try:
    print(vocable.load(sys.argv[1], **eval(sys.argv[2])).encode("a"))
except vocable.VocableError as error:
    print(type(error).__name__, error)
"""


def word(token_id):
    return {"tokenizer.json": tokenizer_json(part("WordLevel", vocab={"a": token_id}, unk_token="a"))}


REPOS = {
    ("org/new", "main"): word(1),
    ("org/new", "v2"): word(2),
    ("org/private", "main"): word(3),
    ("org/old", "main"): {"vocab.txt": b"[UNK]\n[CLS]\n[SEP]\nb\na\n", "tokenizer_config.json": b"{}"},
    ("org/weights", "main"): {"model.safetensors": b"weights"},
    ("org/large", "main"): {"tokens.txt": b"a 5\n", "ggml-model.bin": bytes(99), "model.gguf": bytes(99)},
    ("org/wenet", "main"): {
        "exp/my.yaml": b"tokenizer_conf:\n  symbol_table_path: /far/letters.dict\ncheckpoint: final.pt\n",
        "exp/letters.dict": b"a 7\n",
        "exp/final.pt": b"weights",
    },
}
TOOLKITS = {
    **{name: make() for name, make in FOLDERS.items()},
    "packed": {
        "meta.yaml": config(yaml_files={"asr_train_config": "exp/asr/config.yaml"}),
        "exp/asr/config.yaml": FOLDERS["espnet"]()["config.yaml"],
        "data/bpe.model": FOLDERS["espnet"]()["bpe.model"],
    },
    "archive": {"m.nemo": tar(FOLDERS["nemo"]())},
    "labels": {"label_encoder.txt": FILES["speechbrain"]()},
    "tekken": {"tekken.json": FILES["tekken"]()},
    "gguf": {"m.gguf": FILES["gguf"]()},
    "whispercpp": {"ggml-m.bin": FILES["whispercpp"]()},
    "ctranslate2": {"vocabulary.json": FILES["ctranslate2"]()},
    "piper": {"m.onnx.json": FILES["piper"]()},
}
REPOS |= {(f"kit/{name}", "main"): files | {"model.onnx": b"weights"} for name, files in TOOLKITS.items()}


COMMITS = {hashlib.sha1(repr(key).encode()).hexdigest(): key for key in REPOS}


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        server, path = self.server, self.path.partition("?")[0]
        is_list = path.startswith("/api/")
        repo, _, rest = path.removeprefix("/api/models")[1:].partition("/revision/" if is_list else "/resolve/")
        revision, _, name = rest.partition("/")
        if ("list" if is_list else self.command) in server.stalled:
            server.released.wait()
            return
        commit = next((c for c, key in COMMITS.items() if key == (repo, revision) or c == revision), "")
        files = REPOS.get(COMMITS.get(commit), {})
        body = files.get(name)
        if is_list and commit and not server.plain:
            body = json.dumps({"id": repo, "sha": commit, "siblings": [{"rfilename": n} for n in files]}).encode()
        if (repo, "main") not in REPOS or ("private" in repo and self.headers["Authorization"] != "Bearer made-up"):
            status, error = 401, "RepoNotFound"
        elif faults := server.faults.get("list" if is_list else name):
            status, error = faults.pop(), ""
        else:
            status, error = (200, "") if body else (404, "EntryNotFound" if commit else "RevisionNotFound")
        body = body if status == 200 else b""
        if body and self.command == "GET" and not is_list and not self.headers["Range"]:
            server.sent.add(name)
        self.send_response(status)
        headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha1(body).hexdigest()} if body or not server.plain else {}
        headers |= {"X-Error-Code": "" if server.plain else error, "Content-Length": str(len(body)), "Retry-After": "0"}
        for key, value in headers.items():
            if value:
                self.send_header(key, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_GET = do_HEAD

    def log_message(self, *args):
        pass


@pytest.fixture
def mock(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.stalled, server.released, server.faults, server.sent, server.plain = (), threading.Event(), {}, set(), False
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    env = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "HUGGING")) and "proxy" not in k.lower()}
    env |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path / "home")}
    env |= {"HF_HUB_DISABLE_TELEMETRY": "1"}

    def load(name, offline=False, seconds=(20, 20), **options):
        command = [sys.executable, "-c", LOAD, name, repr(options), repr(seconds)]
        settings = env | {"HF_HUB_OFFLINE": str(int(offline))}
        done = subprocess.run(command, env=settings, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    server.load, server.cache = load, tmp_path / "home/hub"
    yield server
    server.released.set()
    server.shutdown()
    server.server_close()


def test_the_files_that_a_folder_would_use_are_fetched_and_no_weights(mock):
    assert "for subfolder=: exp" in mock.load("org/wenet")
    assert mock.load("org/wenet", subfolder="exp") == "[7]"
    assert mock.sent == {"exp/my.yaml", "exp/letters.dict"}
    assert mock.load("org/wenet", subfolder="exp/my.yaml", offline=True) == "[7]"


@pytest.mark.filterwarnings("ignore:.*not Whisper's own")
@pytest.mark.parametrize("name", TOOLKITS)
def test_a_toolkits_model_is_the_same_as_its_folder(name, mock, tmp_path):
    assert mock.load(f"kit/{name}") == str(vocable.load(folder(tmp_path / "m", TOOLKITS[name])).encode("a"))
    assert mock.sent == set(TOOLKITS[name])


def test_weights_are_told_from_a_tokenizer_by_their_start(mock):
    assert mock.load("org/large") == mock.load("org/large", offline=True) == "[5]"
    assert mock.sent == {"tokens.txt"}


def test_a_mirror_with_no_list_and_a_plain_404(mock):
    mock.plain = True
    assert mock.load("org/old") == mock.load("org/old", offline=True) == "[4]"


def test_a_busy_server_is_asked_again_and_its_status_is_passed_on(mock):
    mock.faults = {"list": [429, 500, 408, 503], "vocab.txt": [429]}
    assert mock.load("org/old") == "[4]"
    mock.faults = {"list": [503] * 6}
    assert mock.load("org/new").endswith("HTTP 503")
    assert mock.faults == {"list": []}


def test_a_cached_commit_needs_no_request_and_only_the_client_writes_its_cache(mock):
    commit = next(commit for commit, key in COMMITS.items() if key == ("org/new", "main"))
    assert mock.load("org/new") == "[1]"
    mock.faults = {"list": [503]}
    assert mock.load("org/new", revision=commit) == "[1]"
    assert mock.faults == {"list": [503]}
    assert not list(mock.cache.rglob("*vocable*"))


def test_half_a_cache_is_never_loaded(mock):
    mock.faults = {"tokenizer_config.json": [400]}
    assert mock.load("org/old").endswith("HTTP 400")
    commit = next(commit for commit, key in COMMITS.items() if key == ("org/old", "main"))
    assert "the cache lacks its tokenizer_config.json" in mock.load("org/old", revision=commit, offline=True)


def test_a_cache_that_another_program_filled_counts_if_it_is_known_to_be_whole(mock):
    root, commit = mock.cache / "models--org--new", "a" * 40
    for name, content in {"refs/main": commit, f"snapshots/{commit}/tokenizer.json": word(1)["tokenizer.json"]}.items():
        (root / name).parent.mkdir(parents=True)
        write(root / name, content)
    assert "may hold only some" in mock.load("org/new", offline=True)
    write(root / f"snapshots/{commit}/tokenizer_config.json", "{}")
    assert mock.load("org/new", offline=True) == "[1]"


def test_revision_and_token(mock):
    assert mock.load("org/new", revision="v2") == "[2]"
    assert "no revision 'v3'" in mock.load("org/new", revision="v3")
    assert mock.load("org/private").startswith("MissingFileError org/private: there is no such file or folder")
    assert mock.load("org/private", token="made-up") == "[3]"


def test_offline_mode_uses_the_cache(mock):
    assert "offline mode is on" in mock.load("org/old", offline=True)
    assert mock.load("org/old") == "[4]"
    mock.stalled = ("list", "HEAD", "GET")
    assert mock.load("org/old", offline=True) == "[4]"


def test_a_model_with_no_tokenizer(mock):
    assert "no tokenizer here" in mock.load("org/weights")


def test_a_hub_that_stalls_does_not_hang(mock):
    assert mock.load("org/new") == "[1]"
    mock.stalled = ("list",)
    assert mock.load("org/new", seconds=(0.5, 20)) == "[1]"
    assert mock.load("org/old", seconds=(0.5, 20)).endswith("the Hub cannot be reached: no answer in time")
    mock.stalled = ("GET",)
    assert mock.load("org/old", seconds=(20, 0.1)).endswith("the Hub cannot be reached: no answer in time")


def test_whisper_comes_from_an_installed_package_before_the_hub(tmp_path, monkeypatch):
    source = shared("models/whisper/gpt2.tiktoken")
    (tmp_path / "whisper/assets").mkdir(parents=True)
    (tmp_path / "whisper/__init__.py").write_text("raise RuntimeError('imported')")
    (tmp_path / "whisper/assets/gpt2.tiktoken").symlink_to(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(hub, "fetch_file", lambda *args: pytest.fail("asked the Hub"))
    assert vocable.load("whisper.en").spec == vocable.load(source).spec


def test_only_whispers_base_tokens_are_taken_from_a_tokenizer_json(tmp_path):
    source = vocable.load(shared("models/whisper/multilingual.tiktoken"), num_languages=100)
    source.export(tmp_path / "tokenizer.json", "huggingface")
    assert whisper.read(True, vocab=tmp_path).vocabulary.token(50358) == "<|translate|>"
    with pytest.raises(vocable.UsageError, match="not the vocabulary of Whisper English"):
        whisper.read(False, vocab=tmp_path)
