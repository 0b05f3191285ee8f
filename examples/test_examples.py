"""Runs the examples, and checks the parts of vocable that meet torch and transformers: `make examples`."""

import lzma
import re
import subprocess
import sys
from pathlib import Path

import lhotse
import numpy as np
import pytest
import soundfile
import soxr
import torch
from huggingface_hub import snapshot_download
from support import SHARED, shared
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    Wav2Vec2ForCTC,
    WhisperForConditionalGeneration,
    WhisperProcessor,
    pipeline,
)

import vocable
from vocable import speech
from vocable.compat import wenet, whisper
from vocable.compat.transformers import HotwordLogitsProcessor

sys.path.insert(0, str(Path(__file__).parent))  # spawned workers import the examples by name
import align_wav2vec2
import audio
import grow_wav2vec2
import grow_whisper
import hotword_search
import train_ctc
import transcribe_wav2vec2
import transcribe_whisper

CHINESE, ENGLISH = "aishell-BAC009S0724W0121.wav", "librispeech-1995-1837-0001.wav"
SAID = {
    CHINESE: "广州市房地产中介协会分析",
    ENGLISH: "IT WAS THE FIRST GREAT SORROW OF HIS LIFE IT WAS NOT SO MUCH THE LOSS OF THE COTTON ITSELF "
    "BUT THE FANTASY THE HOPES THE DREAMS BUILT AROUND IT",
}
torch.set_num_threads(1)  # more only contend on a small machine


def download(model, *more):
    try:
        snapshot_download(model, allow_patterns=["*.json", "*.txt", *more])
    except Exception as error:
        pytest.skip(f"cannot download {model}: {error}")


def recording(name):
    """Return the recording, or where it is missing a tone: tokenizers must agree on whatever the model makes of it."""
    path = SHARED / "data" / "audio" / name
    return (audio.read_wav(path), SAID[name]) if path.exists() else (torch.arange(32000).mul(0.1).sin() / 4, None)


@pytest.mark.parametrize("start_method", ["spawn", "fork"])
@pytest.mark.parametrize("units", train_ctc.UNITS)
def test_a_ctc_model_learns_its_utterances(units, start_method):
    if units == "whisper":
        download("openai/whisper-tiny")
    pairs = [(SHARED / "data" / "audio" / name, text) for name, text in SAID.items()]
    pairs = pairs if all(path.exists() for path, _ in pairs) else train_ctc.sample_pairs()
    check_ctc(units, start_method, pairs)


def test_a_ctc_model_learns_from_made_up_features():
    check_ctc("bpe", "fork", train_ctc.sample_pairs())


def check_ctc(units, start_method, pairs):
    for transcript, (_, text) in zip(train_ctc.run(units, start_method, pairs), pairs, strict=True):
        if units == "bbpe":  # it upper-cases, and puts spaces around CJK characters
            assert transcript.text.replace(" ", "") == text.upper().replace(" ", "")
            assert transcript.text == text or text != text.upper()
        else:
            assert transcript.text == text


@pytest.mark.parametrize(("name", "language", "heard"), [(CHINESE, "zh", "分析"), (ENGLISH, "en", "great sorrow")])
def test_whisper_gives_the_text_of_its_own_tokenizer(name, language, heard):
    download(transcribe_whisper.MODEL, "model.safetensors")
    ours, (samples, said) = whisper.get_tokenizer(True, language=language), recording(name)
    theirs = AutoTokenizer.from_pretrained(transcribe_whisper.MODEL, language=language, task="transcribe")
    assert list(ours.sot_sequence_including_notimestamps) == theirs.prefix_tokens
    ids = transcribe_whisper.recognize(samples, ours)
    wanted = theirs.decode(ids, skip_special_tokens=True, output_offsets=True, clean_up_tokenization_spaces=False)
    for tok in (ours.unwrapped, vocable.load(transcribe_whisper.MODEL)):
        transcript = tok.transcript(ids)
        assert transcript.text == wanted["text"].strip()
        if said:
            assert heard in transcript.text
            assert [(s.text, s.start, s.end) for s in transcript.segments] == [
                (part["text"].strip(), *map(pytest.approx, part["timestamp"])) for part in wanted["offsets"]
            ]


@pytest.mark.parametrize(("starts", "seconds"), [((0, 30, 60), 72), ((0, 12, 25, 50), 64)])
def test_whispers_long_form_segments_are_those_of_transformers(starts, seconds):
    """In the first recording each window ends in one timestamp; in the second, two of them end in two."""
    download(transcribe_whisper.MODEL, "model.safetensors")
    clip, samples = audio.read_wav(shared(f"audio/{ENGLISH}")), torch.zeros(seconds * audio.SAMPLE_RATE)
    for start in starts:
        samples[start * audio.SAMPLE_RATE :][: len(clip)] = clip
    whole = {"truncation": False, "padding": "longest", "return_attention_mask": True, "return_tensors": "pt"}
    heard = WhisperProcessor.from_pretrained(transcribe_whisper.MODEL)(
        samples.numpy(), sampling_rate=audio.SAMPLE_RATE, **whole
    )
    model = WhisperForConditionalGeneration.from_pretrained(transcribe_whisper.MODEL)
    made = model.generate(**heard, language="en", return_timestamps=True, return_segments=True)
    segments = vocable.load(transcribe_whisper.MODEL).transcript(made["sequences"][0]).segments
    assert segments[-1].start > 50
    assert [(part.start, part.end) for part in segments] == [
        pytest.approx((float(part["start"]), float(part["end"]))) for part in made["segments"][0]
    ]


def test_aligned_words_start_where_greedy_decoding_starts_them():
    download(transcribe_wav2vec2.MODEL, "model.safetensors")
    written = (
        "It was the first great sorrow of his life; it was not so much the loss of the cotton itself — but the "
        "fantasy, the hopes, the dreams built around it."
    )
    log_probs = transcribe_wav2vec2.log_probs(audio.read_wav(shared(f"audio/{ENGLISH}")))
    words = align_wav2vec2.align(log_probs, written).words
    greedy = transcribe_wav2vec2.transcribe(log_probs.argmax(-1), None).words
    assert [word.text for word in words] == written.split()
    assert [word.start for word in words if word.text != "—"] == pytest.approx(
        [word.start for word in greedy], abs=0.041
    )
    numbered = align_wav2vec2.align(log_probs, written.replace("first", "1st")).words
    assert [(word.start, word.end) for word in numbered] == [(word.start, word.end) for word in words]


@pytest.mark.parametrize("name", SAID)
def test_wav2vec2_gives_the_text_and_times_of_its_own_tokenizer(name):
    download(transcribe_wav2vec2.MODEL, "model.safetensors")
    samples, said = recording(name)
    frames, probabilities = transcribe_wav2vec2.recognize(samples)
    transcript = transcribe_wav2vec2.transcribe(frames, probabilities)
    wanted = AutoTokenizer.from_pretrained(transcribe_wav2vec2.MODEL).decode(frames, output_word_offsets=True)
    assert transcript.text == wanted.text
    for ours, theirs in zip(transcript.words, wanted.word_offsets, strict=True):
        assert (ours.text, round(ours.start * 50)) == (theirs["word"], theirs["start_offset"])
        # An apostrophe at the end, like other punctuation, takes no part in a word's time.
        assert (round(ours.end * 50) == theirs["end_offset"]) != ours.text.endswith("'")
    if said == SAID[ENGLISH]:
        assert transcript.text.startswith("IT WAS THE FIRST GREAT SORROW OF HIS LIFE")


@pytest.mark.parametrize(
    ("example", "wanted"),
    [(transcribe_whisper, "1\n00:00:00,000 --> "), (transcribe_wav2vec2, "IT WAS THE FIRST")],
    ids=["whisper", "wav2vec2"],
)
def test_the_commands_print_their_results(example, wanted, monkeypatch, capsys):
    download(example.MODEL, "model.safetensors")
    monkeypatch.setattr(sys, "argv", ["example", str(shared(f"audio/{ENGLISH}"))])
    example.main()
    assert capsys.readouterr().out.startswith(wanted)


@pytest.mark.parametrize("model", ["google-bert/bert-base-uncased", "openai-community/gpt2"])
def test_wenets_hugging_face_tokenizer_matches_transformers(model):
    download(model)
    ours, theirs = wenet.HuggingFaceTokenizer(model), AutoTokenizer.from_pretrained(model)
    assert (ours.vocab_size(), ours.symbol_table) == (len(theirs), theirs.get_vocab())
    for line in ["Unaffable dogs 你好 [SEP] <|endoftext|> x", "", *SAID.values()]:
        tokens, ids = ours.tokenize(line)
        assert (tokens, ids) == (theirs.tokenize(line), theirs.encode(line, add_special_tokens=False))
        assert ours.detokenize(ids) == (theirs.decode(ids), tokens)


def test_training_targets_take_and_give_tensors():
    rows = torch.tensor([[21, 22], [23, -1]], dtype=torch.int32)
    special = {"sot": 100, "eot": 99, "translate": 200, "transcribe": 201, "sot_prev": 203, "no_speech": 204}
    special |= {"no_timestamps": 205}
    prev = torch.tensor([[5], [-1]])
    made = [
        *speech.add_sos_eos(rows, 8, 9, -1),
        speech.add_blank(rows, 0, -1),
        *speech.add_whisper_tokens(special, rows, -1, ["transcribe", "vad"], False, ["en", "zh"], True, prev=prev),
    ]
    assert {(type(tensor), tensor.dtype, tensor.device) for tensor in made} == {
        (torch.Tensor, torch.int64, rows.device)
    }
    assert [tensor.tolist() for tensor in made] == [
        [[8, 21, 22], [8, 23, 9]],
        [[21, 22, 9], [23, 9, -1]],
        [[0, 21, 22], [0, 23, 0]],
        [[203, 5, 100, 101, 201, 21, 22], [100, 102, 204, 204, 23, 99, 99]],
        [[-1, -1, 101, 201, 21, 22, 99], [102, 204, 204, 23, 99, -1, -1]],
    ]


def test_a_hotword_changes_what_the_ctc_search_finds():
    download(hotword_search.MODEL)
    tok = vocable.load(hotword_search.MODEL)
    frames = torch.full((7, tok.id_limit()), -9.0)
    for frame, (likely, less_likely) in zip(frames, ["CK", "CK", "AA", "TT", "||", "AA", "TT"], strict=True):
        frame[tok.symbol_table[less_likely]], frame[tok.symbol_table[likely]] = -1.5, -0.3

    def found(*phrases):
        return speech.CtcDecoder(tok, frame_shift=0.02, hotwords=phrases).decode(frames).text

    assert (found(), found("kat"), found("kate :0.5")) == ("CAT AT", "KAT AT", "CAT AT")


def test_a_hotword_changes_what_generate_finds():
    name = "distilbert/distilgpt2"
    download(name, "*.safetensors")
    tok, model = vocable.load(name), AutoModelForCausalLM.from_pretrained(name)
    processor = HotwordLogitsProcessor(speech.HotwordGraph(tok, ["Mevagissey :5"]))
    prompt = torch.tensor([tok.encode("We spent the summer in")])
    plain, biased = (
        tok.decode(model.generate(prompt, num_beams=3, max_new_tokens=6, logits_processor=processors)[0])
        for processors in ([], [processor])
    )
    assert ("Mevagissey" in plain, "Mevagissey" in biased) == (False, True)
    longer = tok.decode(model.generate(prompt, num_beams=3, max_new_tokens=40, logits_processor=[processor])[0])
    assert 1 <= longer.lower().count("mevagissey") <= 2  # a model may say a name again, but is not paid to


def test_a_grown_whisper_keeps_what_it_knew_and_learns_its_new_words(tmp_path):
    download(grow_whisper.MODEL, "model.safetensors")
    with lzma.open(shared("corpora/multi.txt.xz"), "rt", encoding="utf-8") as file:
        khmer = [line.rstrip("\n") for line in file if "ក" in line]
    (english, _), (chinese, said) = recording(ENGLISH), recording(CHINESE)
    model = WhisperForConditionalGeneration.from_pretrained(grow_whisper.MODEL)
    old = vocable.load(grow_whisper.MODEL)
    before = grow_whisper.transcribe(pipeline("automatic-speech-recognition", grow_whisper.MODEL), english, "en")

    @torch.no_grad()
    def logits(tok):
        ids = torch.tensor([tok.encode("<|startoftranscript|><|en|><|transcribe|><|0.00|> It was", allow_special=True)])
        return model(decoder_input_ids=ids, encoder_outputs=(torch.ones(1, 4, 384),)).logits[0]

    old_logits = logits(old)
    new = grow_whisper.grow(model, iter(khmer), ["房地产", "协会"])
    places = [new.symbol_table[token] for token in old.ids2tokens(range(old.id_limit()))]
    torch.testing.assert_close(logits(new)[:, places], old_logits)
    assert len(new.encode_batch(khmer).ids) < 0.5 * len(old.encode_batch(khmer).ids)

    grow_whisper.fine_tune(model, new, chinese, said, "zh")
    grow_whisper.save(model, new, tmp_path)
    grown = pipeline("automatic-speech-recognition", str(tmp_path))
    assert grown.tokenizer.encode(khmer[0] + said, add_special_tokens=False) == new.encode(khmer[0] + said)
    assert len(new.replaces.keys() & new.encode(said)) == 2
    assert grow_whisper.transcribe(grown, chinese, "zh") == said
    assert grow_whisper.transcribe(grown, english, "en") == before


def test_a_grown_wav2vec2_has_the_new_letters(tmp_path):
    download(grow_wav2vec2.MODEL, "model.safetensors")
    model = Wav2Vec2ForCTC.from_pretrained(grow_wav2vec2.MODEL)
    samples, old_rows = recording(ENGLISH)[0][:32000].numpy(), model.lm_head.weight
    grow_wav2vec2.save(model, grow_wav2vec2.grow(model, "ÄÖÜ"), tmp_path)
    grown = pipeline("automatic-speech-recognition", str(tmp_path))
    assert grown.tokenizer.encode("ÄÜ") == [32, 34]
    assert torch.equal(grown.model.lm_head.weight[:32], old_rows)
    assert grown(samples)["text"].startswith("IT WAS THE FIRST" if recording(ENGLISH)[1] else "")


def test_a_recording_becomes_cuts_that_lhotse_loads(tmp_path):
    download(transcribe_wav2vec2.MODEL, "model.safetensors")
    samples = soxr.resample(np.asarray(audio.read_wav(shared(f"audio/{ENGLISH}")), np.float32), 16000, 44100)
    silence = np.zeros(44100, np.float32)
    soundfile.write(wav := tmp_path / "talk.wav", np.r_[silence, samples, silence, samples], 44100)
    said = (
        "It was the first great sorrow of his life. It was not so much the loss of the cotton itself, but the fantasy, "
    )
    said += "the hopes, the dreams built around it."
    (text := tmp_path / "talk.txt").write_text(f"Nobody read this opening line. {said.replace('first', '1st')} {said}")
    for form, name in (("lhotse", "cuts.jsonl.gz"), ("kaldi", "data")):
        given = ["align", transcribe_wav2vec2.MODEL, wav, text, "--language", "en", "--cut-seconds", "12"]
        subprocess.run([sys.executable, "-m", "vocable", *given, "--to", form, "-o", tmp_path / name], check=True)
    cuts = lhotse.CutSet.from_file(tmp_path / "cuts.jsonl.gz").to_eager()
    lhotse.validate(cuts, read_data=True)
    assert " ".join(cut.supervisions[0].text for cut in cuts) == f"{said} {said}"
    heard = transcribe_wav2vec2.log_probs(
        torch.from_numpy(soxr.resample(cuts[-1].load_audio()[0], 44100, 16000))
    ).argmax(-1)
    words = transcribe_wav2vec2.transcribe(heard, None).text.replace("PH", "F").split()  # it may spell PHANTASY
    assert words == re.findall(r"\w+", cuts[-1].supervisions[0].text.upper())
    recordings, supervisions, _ = lhotse.load_kaldi_data_dir(tmp_path / "data", 44100)
    lhotse.validate_recordings_and_supervisions(recordings, supervisions, read_data=True)
    assert [it.start for it in supervisions] == pytest.approx([cut.start for cut in cuts], abs=1e-3)
