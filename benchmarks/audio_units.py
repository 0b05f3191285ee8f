"""BPE over speech units beside codec-bpe: training, encoding, and the length of held-out sequences.

The units are generated, from a fixed seed: words with Zipf's frequencies are spelled in phones, each phone has three
states that depend on its neighbours, and each state lasts a few frames and has a few likely codes in each codebook.
Clips have 500 frames. Both libraries train from the same .npy file, on all cores, and encode clips that training did
not see, from numpy arrays. Each time is the best of the rounds, and each round has a new tokenizer, with empty caches.
One call gives a list of ids, and a batch gives each library's own objects.
"chars given" leaves out codec-bpe's conversion of codes to characters, and keeps ours.

codec-bpe needs transformers, and so an older tokenizers than the other benchmarks. Run this where the examples run:

    .venv/examples/bin/pip install --no-deps codec-bpe==1.4.1
    .venv/examples/bin/python benchmarks/audio_units.py
"""

import argparse
import tempfile

import numpy as np
from codec_bpe import codes_to_chars
from codec_bpe.core.trainer import Trainer
from measuring import print_table, timed
from tokenizers import Tokenizer

from vocable.audio import CodecLayout, train_units

FRAMES, PHONES, WORDS = 500, 40, 20_000
# The codebooks, the codes in each, and the merges.
WORKLOADS = {"500 units, as HuBERT has": (1, 500, 10_000), "4 codebooks of 2,048": (4, 2048, 30_000)}


def generate(clips, codebooks, size):
    """Return codes of shape (clips, codebooks, FRAMES)."""
    rng, count = np.random.default_rng(0), clips * FRAMES
    lexicon = [rng.integers(PHONES, size=rng.integers(2, 8)) for _ in range(WORDS)]
    shares = 1 / np.arange(1, WORDS + 1)
    phones = np.concatenate([lexicon[word] for word in rng.choice(WORDS, count // 6, p=shares / shares.sum())])
    contexts = np.stack([np.roll(phones, 1) % 4, np.full_like(phones, 4), 5 + np.roll(phones, -1) % 4], axis=1)
    states = (phones[:, None] * 9 + contexts).ravel()
    states = np.repeat(states, rng.geometric(0.6, len(states)))[:count]
    codes = []
    for codebook in range(codebooks):  # later codebooks hold the residual, and are harder to predict
        choices = np.minimum(rng.geometric(0.8 / (1 + codebook), count), 32) - 1
        codes.append(rng.integers(size, size=(PHONES * 9, 32))[states, choices].reshape(clips, FRAMES))
    return np.stack(codes, axis=1)


def run_vocable(folder, held_out, size, merges):
    codebooks = held_out.shape[1]
    layout = CodecLayout(first_id=0, codebook_size=size, order=range(codebooks))
    pack = layout.pack if codebooks > 1 else np.ravel

    def train():
        clips = pack(np.load(f"{folder}/codes.npy")).reshape(-1, FRAMES * codebooks)
        return train_units(clips, units=codebooks * size, vocab_size=codebooks * size + merges)

    training, tok = timed(train)
    first, second = np.array_split(held_out, 2)
    single, rows = timed(lambda: [tok.encode(pack(clip)) for clip in first])
    batch, more = timed(lambda: tok.encode_batch(map(pack, second)))
    rows += more
    assert tok.decode_batch(rows).tolist() == [pack(clip).tolist() for clip in held_out]
    return training, single, batch, batch, sum(map(len, rows))


def run_codec_bpe(folder, held_out, size, merges):
    codebooks = held_out.shape[1]
    # It insists on one special token, and gets one more id for that, so that the merges are as many.
    trainer = Trainer(codebooks, size, 50, FRAMES // 50, codebooks * size + merges + 1, pad_token="<pad>")
    training, tok = timed(trainer.train, folder)
    tok = Tokenizer.from_str(tok.backend_tokenizer.to_str())  # quicker than transformers' wrapper
    first, second = np.array_split(held_out, 2)
    single, rows = timed(lambda: [tok.encode(codes_to_chars(clip, size)).ids for clip in first])
    converting, texts = timed(lambda: [codes_to_chars(clip, size) for clip in second])
    batch, more = timed(tok.encode_batch_fast, texts)
    return training, single, converting + batch, batch, sum(map(len, rows + more))


def measure(name, units, rounds):
    codebooks, size, merges = WORKLOADS[name]
    clips = units // (FRAMES * codebooks)
    seen, held_out = np.split(generate(clips + clips // 2, codebooks, size), [clips])
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/codes.npy", np.concatenate(seen, axis=1))
        runs = [[run(folder, held_out, size, merges) for run in (run_vocable, run_codec_bpe)] for _ in range(rounds)]
    ours, theirs = np.min(runs, axis=0)
    speeds = (f"{held_out.size / 2e6 / ours[at]:.1f} M units/s, **{theirs[at] / ours[at]:.1f}×**" for at in (1, 2, 3))
    training = f"{ours[0]:.2f} s, **{theirs[0] / ours[0]:.1f}×**"
    return name, training, *speeds, f"{ours[4]:,.0f}; {theirs[4]:,.0f}", f"{ours[4] / held_out.size:.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--units", type=int, default=2_000_000, help="How many to train on.")
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()
    rows = [measure(name, args.units, args.rounds) for name in WORKLOADS]  # codec-bpe prints while it trains
    header = ["", "training", "one call a clip", "batch", "batch, chars given", "ids: ours; theirs", "ids a unit"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
