"""The real sherpa-onnx on vocable's files, with a transducer that gives each frame the scores that a test chose."""

import json
import warnings

import numpy as np
import onnx
import pytest
import sherpa_onnx
from onnx import TensorProto, helper, numpy_helper
from speech_samples import LINES, trained
from support import cli, write

import vocable
from vocable.formats.toolkits import wenet
from vocable.speech import encode_hotwords

FLOAT, INT = TensorProto.FLOAT, TensorProto.INT64
KINDS = ["char", "unigram", "bpe", "bbpe"]


def save(path, nodes, inputs, outputs, constants=None, **metadata):
    graph = helper.make_graph(
        [helper.make_node(op, ins, [out], **options) for op, ins, out, options in nodes],
        path.stem,
        [helper.make_tensor_value_info(*value) for value in inputs],
        [helper.make_tensor_value_info(*value) for value in outputs],
        [numpy_helper.from_array(value, name) for name, value in (constants or {}).items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    onnx.save(model, path)
    return str(path)


def recognize(folder, scores, **options):
    """Return sherpa-onnx's result when the model scores the tokens of each frame with a row of `scores`."""
    frames, size = scores.shape
    encoder = save(
        folder / "encoder.onnx",
        [("Identity", ["scores"], "out", {}), ("Identity", ["length"], "out_lens", {})],
        [("x", FLOAT, ["N", "T", 80]), ("x_lens", INT, ["N"])],
        [("out", FLOAT, [1, frames, size]), ("out_lens", INT, [1])],
        {"scores": scores[None], "length": np.array([frames])},
    )
    decoder = save(
        folder / "decoder.onnx",
        [("Cast", ["y"], "floats", {"to": FLOAT}), ("MatMul", ["floats", "zeros"], "out", {})],
        [("y", INT, ["N", 2])],
        [("out", FLOAT, ["N", size])],
        {"zeros": np.zeros((2, size), np.float32)},
        vocab_size=size,
        context_size=2,
    )
    joiner = save(
        folder / "joiner.onnx",
        [("Add", ["heard", "said"], "logit", {})],
        [("heard", FLOAT, ["N", size]), ("said", FLOAT, ["N", size])],
        [("logit", FLOAT, ["N", size])],
    )
    tokens = str(folder / "tokens.txt")
    recognizer = sherpa_onnx.OfflineRecognizer.from_transducer(encoder, decoder, joiner, tokens, **options)
    stream = recognizer.create_stream()
    stream.accept_waveform(16000, np.zeros(8000, np.float32))
    recognizer.decode_stream(stream)
    return stream.result


def emitting(tok, ids):
    scores = np.full((len(ids), tok.id_limit()), -30, np.float32)
    scores[range(len(ids)), ids] = 0
    return scores


def boosted(tok, folder, hotwords, ids):
    """Return whether sherpa-onnx says `ids`, each of which loses narrowly to another token unless it is boosted."""
    options = {"decoding_method": "modified_beam_search", "max_active_paths": 8}
    if hotwords:
        options |= {"hotwords_file": str(write(folder / "hotwords.txt", hotwords.to_sherpa())), "hotwords_score": 0.01}
        options |= {"modeling_unit": hotwords.modeling_unit}
        options |= {"bpe_vocab": str(folder / "bpe.vocab")} if hotwords.modeling_unit != "cjkchar" else {}
    scores = emitting(tok, ids)
    wanted = recognize(folder, scores).tokens
    scores[:, tok.encode("z")[-1]] = 0.5
    return recognize(folder, scores, **options).tokens == wanted


def mixed():
    """Return WeNet's mix: Chinese characters, and pieces for the rest."""
    english = vocable.train(iter(line.upper() for line in LINES if line.isascii()), kind="unigram", vocab_size=120)
    units = ["<blank>", "<unk>", *list(english.symbol_table)[3:], *sorted({c for c in "".join(LINES) if c > "~"})]
    return vocable.Tokenizer(wenet.bpe(english.spec, {unit: i for i, unit in enumerate(units)}))


@pytest.mark.parametrize("kind", KINDS)
def test_it_returns_the_text_that_vocable_decodes(kind, tmp_path):
    tok = trained(kind)
    tok.export(tmp_path, "sherpa-onnx")
    for line in LINES[::15]:
        ids = tok.encode(line)
        result = recognize(tmp_path, emitting(tok, ids))
        ours = tok.transcript(ids, result.timestamps)
        assert result.text.replace("▁", " ").strip() == ours.text or kind == "bbpe", line
        assert "".join(result.text.replace("▁", " ").split()) == "".join(ours.text.split())


def test_byte_bpe_in_scripts_that_it_never_saw(tmp_path):
    tok = trained("bbpe")
    tok.export(tmp_path, "sherpa-onnx")
    for line, spaces in (("鳄鱼", " "), ("HELLO BIG WORLD", " "), ("ПРИВЕТ МИР", "")):
        ids = tok.encode(line)
        theirs = recognize(tmp_path, emitting(tok, ids)).text
        assert spaces.join(theirs.split()) == spaces.join(tok.decode(ids, spacing="natural").split())


@pytest.mark.parametrize("kind", [*KINDS, "mixed"])
def test_a_hotword_matches_just_when_vocable_gives_no_warning(kind, tmp_path):
    tok, outcomes = mixed() if kind == "mixed" else trained(kind), set()
    tok.export(tmp_path, "sherpa-onnx")
    for phrase in ["天气", "the weather", "今天 meeting", "please", "a"]:
        hotwords = encode_hotwords(tok, [f"{phrase} :3"])
        ids = hotwords.accepted[0].ids
        assert not boosted(tok, tmp_path, None, ids)
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            matched = boosted(tok, tmp_path, hotwords, ids)
        is_mended = kind == "bbpe" and not sherpa_onnx.__version__.startswith("1.")
        assert matched == (is_mended or not warned), (phrase, [str(warning.message) for warning in warned])
        outcomes.add(matched)
    assert True in outcomes


@pytest.mark.parametrize("kind", KINDS)
def test_its_result_json_is_read_back(kind, tmp_path):
    tok = trained(kind)
    tok.export(tmp_path, "sherpa-onnx")
    tok.save(tmp_path / "own.json")
    ids = tok.encode("帮我打开 bluetooth")
    result = recognize(tmp_path, emitting(tok, ids))
    read = json.loads(cli("decode", tmp_path / "own.json", stdin=str(result))[1])
    assert (read["ids"], read["timestamps"]) == (ids, pytest.approx(result.timestamps))
    ours, theirs = tok.transcript(ids, result.timestamps).to_dict("sherpa-onnx"), json.loads(str(result))
    assert ours.pop("text").replace(" ", "") == theirs["text"].replace(" ", "")
    assert ours == {name: theirs[name] for name in ours}
