"""Tries the installed library and its examples as a user would: `make runtime-test` runs this with pytest."""

import ctypes
import json
import os
import random
import re
import shutil
import subprocess

import pytest
from model_samples import FAMILIES
from speech_samples import small_whisper, trained
from support import ROOT

BUILD = ROOT / "build/runtime"
PREFIX = BUILD / "prefix"


def run(*command, stdin="", **options):
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=120, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def model(tmp_path):
    trained("bbpe").export(tmp_path / "model.vocable", "runtime")
    return tmp_path / "model.vocable"


def test_the_c_example_with_cmake_and_with_pkg_config(model, tmp_path):
    wanted = " ".join(map(str, trained("bbpe").encode("鳄鱼 in the park"))) + "\n鳄鱼 IN THE PARK\n\n\n"
    assert run(BUILD / "examples/round_trip", model, stdin="鳄鱼 in the park\r\n\n") == wanted
    if not shutil.which("pkg-config"):
        pytest.skip("needs pkg-config")
    (folder,) = PREFIX.glob("lib*/pkgconfig")
    env = os.environ | {"PKG_CONFIG_PATH": str(folder), "LD_LIBRARY_PATH": str(folder.parent)}
    flags = run("pkg-config", "--cflags", "--libs", "vocable", env=env).split()
    source = ROOT / "examples/runtime/round_trip.c"
    run("cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", source, "-o", tmp_path / "program", *flags)
    assert run(tmp_path / "program", model, stdin="鳄鱼 in the park\n\n", env=env) == wanted


def test_a_hotword_changes_what_the_cpp_example_finds(model):
    likely, less_likely = (trained("bbpe").encode(text) for text in ("饿鱼", "鳄鱼"))
    steps = "".join(f"{a} -0.1 {b} -0.6\n0 0\n" for a, b in zip(likely, less_likely, strict=True))
    plain, biased = (run(BUILD / "examples/recognizer", model, *hotwords, stdin=steps) for hotwords in ([], ["鳄鱼"]))
    assert (plain.splitlines()[-1], biased.splitlines()[-1]) == ("final: 饿鱼", "final: 鳄鱼")
    assert [line.split()[1] for line in biased.splitlines()[:-1]] == ["鳄", "鱼"]


def test_the_manuals_program_runs(model, tmp_path):
    page = (ROOT / "docs/guides/c-library.md").read_text(encoding="utf-8")
    for language, name in (("cmake", "CMakeLists.txt"), ("cpp", "main.cpp")):
        (tmp_path / name).write_text(re.search(rf"(?s)```{language}\n(.*?)```", page)[1], encoding="utf-8")
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={PREFIX}")
    run("cmake", "--build", tmp_path / "build")
    assert run(tmp_path / "build/hello", cwd=model.parent) == "鳄鱼 IN THE PARK\n"


def test_the_shared_library_is_small_and_exports_only_the_api():
    (library,) = PREFIX.glob("lib*/libvocable.so")
    declared = re.findall(
        r"VOCABLE_API [\w *]+?(vocable_\w+)\(", (ROOT / "native/include/vocable.h").read_text("utf-8")
    )
    assert sorted(line.split()[-1] for line in run("nm", "-D", "--defined-only", library).splitlines()) == sorted(
        declared
    )
    assert library.stat().st_size < 1_500_000


@pytest.mark.parametrize("family", [*FAMILIES, "Whisper"])
def test_json_is_pythons_in_each_style(family, tmp_path):
    (path,) = PREFIX.glob("lib*/libvocable.so")
    library, handle, out = ctypes.CDLL(str(path)), ctypes.c_void_p(), ctypes.create_string_buffer(1 << 16)
    tok, draw = FAMILIES.get(family, small_whisper)(), random.Random(0)
    tok.export(tmp_path / "m.vocable", "runtime")
    assert library.vocable_open(bytes(tmp_path / "m.vocable"), ctypes.byref(handle)) == 0
    write = library.vocable_transcript_json
    write.argtypes = [*[ctypes.c_void_p] * 4, ctypes.c_size_t, ctypes.c_uint32, ctypes.c_void_p, ctypes.c_size_t]
    known = [i for token, i in tok.symbol_table.items() if "startoft" not in token][:420]
    for n in range(200):
        ids = draw.choices(known, k=n % 12)
        if re.search("[ก-๛]", tok.decode(ids)):  # which only Python cuts into words
            continue
        starts = sorted(round(draw.random() * 9, 3) for _ in ids)
        given = [starts, [start + 0.1 for start in starts]][: n % 3]
        times = [(ctypes.c_double * len(ids))(*each) for each in given] + [None] * 2
        for style, flags in ((None, 0), ("sherpa", 256), ("sherpa-onnx", 512)):
            size = write(handle, (ctypes.c_int32 * len(ids))(*ids), *times[:2], len(ids), flags, out, len(out))
            assert json.loads(out.raw[:size]) == json.loads(tok.transcript(ids, *given).to_json(style))
    library.vocable_close(handle)
