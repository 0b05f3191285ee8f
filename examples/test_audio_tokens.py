"""Holds `vocable.audio` against transformers' own code, on tensors, and runs its guide: `make examples`."""

import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from transformers import DiaProcessor, MusicgenForCausalLM

from vocable import WrongTypeError
from vocable.audio import CodecLayout, delay, train_units, undelay

sys.path.insert(0, str(Path(__file__).parent))
from test_examples import download


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.mark.parametrize("channels", [1, 2])
def test_musicgen_has_the_same_pattern(channels):
    codes, delays = torch.randint(2048, (2, 4 * channels, 11)), [n // channels for n in range(4 * channels)]
    model = SimpleNamespace(num_codebooks=4 * channels, config=SimpleNamespace(audio_channels=channels))
    started = torch.nn.functional.pad(codes, (1, 0), value=2048).flatten(0, 1)
    theirs = MusicgenForCausalLM.build_delay_pattern_mask(model, started, 2048, 1 + 11 + 3)[1].unflatten(0, (2, -1))
    assert torch.equal(delay(codes, delays, pad=2048), theirs[..., 1:])
    assert torch.equal(undelay(theirs[..., 1:], delays), theirs[theirs != 2048].reshape(codes.shape))


def test_dia_has_the_same_pattern():
    codes, delays = torch.randint(1024, (2, 11, 9)), [0, *range(8, 16)]

    def shift(audio, revert):
        return DiaProcessor.apply_audio_delay(audio, 1025, 1026, DiaProcessor.build_indices(2, 26, 9, delays, revert))

    theirs = shift(torch.nn.functional.pad(codes, (0, 0, 0, 15), value=1025), revert=False)
    assert torch.equal(delay(codes.mT, delays, pad=1025, bos=1026).mT, theirs)
    assert torch.equal(undelay(theirs.mT, delays).mT, shift(theirs, revert=True)[:, :11])


def test_tensors_give_tensors():
    layout = CodecLayout(first_id=70_000, codebook_size=100, order=range(3))
    codes = torch.randint(100, (1, 3, 4), dtype=torch.int16)
    ids = layout.pack(codes)
    assert torch.equal(ids, (codes[0].T + torch.tensor([70_000, 70_100, 70_200])).flatten())
    assert torch.equal(torch.stack(layout.unpack(ids[None]).codes), codes[0].long())
    stream = layout.stream()
    frames = [torch.cat(frame) for token_id in ids for frame in stream.push(token_id)]
    assert torch.equal(torch.stack(frames).T, codes[0].long())
    tok = train_units(codes[0], units=100, vocab_size=103)
    assert tok.decode(torch.tensor(tok.encode(codes[0, 0]))) == codes[0, 0].tolist()
    for dtype in (torch.float32, torch.bfloat16):
        with pytest.raises(WrongTypeError, match=r"codes\[0\]"):
            layout.pack(codes.to(dtype))


def test_the_guide_grows_a_model_that_speaks_in_whole_frames():
    download("HuggingFaceTB/SmolLM2-135M-Instruct", "model.safetensors")
    guide, names = (Path(__file__).parents[1] / "docs/guides/audio-tokens.md").read_text(encoding="utf-8"), {}
    for code in re.findall(r"(?ms)^```py\n(.*?)^```", guide):
        exec(code, names)
    it = SimpleNamespace(**names)
    assert it.new.ids2tokens(it.audio[1:2]) == [f"<|code_{4096 + it.codes[1][0, 0]}|>"]
    assert torch.equal(it.model.get_output_embeddings().weight, it.rows)
    assert it.loss.isfinite()
    assert [len(level) for level in it.heard] in ([1, 2, 4], [2, 4, 8])
    assert it.dropped == 1  # the end mark, or the start of a third frame
