"""BPE over speech units beside codec-bpe: training, encoding, and the length of held-out sequences.

The units are generated, from a fixed seed: words with Zipf's frequencies are spelled in phones, each phone has three
states that depend on its neighbours, and each state lasts a few frames and has a few likely codes in each codebook.
Clips have 500 frames. Each library trains once from the same .npy file, on all cores, and encodes clips that
training did not see, from numpy arrays. That takes the best of the rounds, each with a new tokenizer and empty caches.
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

from vocable.audio import CodecLayout, UnitTokenizer, train_units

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


def train_vocable(folder, codebooks, size, merges):
    """Return a function that encodes two sets of clips, and gives its times and the number of ids."""
    pack = CodecLayout(first_id=0, codebook_size=size, order=range(codebooks)).pack if codebooks > 1 else np.ravel
    clips = pack(np.load(f"{folder}/codes.npy")).reshape(-1, FRAMES * codebooks)
    trained = train_units(clips, units=codebooks * size, vocab_size=codebooks * size + merges)

    def encode(first, second):
        tok = UnitTokenizer(units=trained.units, merges=trained.merges)
        single, rows = timed(lambda: [tok.encode(pack(clip)) for clip in first])
        batch, more = timed(tok.encode_batch, map(pack, second))
        rows += more
        assert tok.decode_batch(rows).tolist() == [pack(clip).tolist() for clip in (*first, *second)]
        return single, batch, batch, sum(map(len, rows))

    return encode


def train_codec_bpe(folder, codebooks, size, merges):
    """Return what `train_vocable` does."""
    # It insists on one special token, and gets one more id for that, so that the merges are as many.
    trained = Trainer(codebooks, size, 50, FRAMES // 50, codebooks * size + merges + 1, pad_token="<pad>").train(folder)

    def encode(first, second):
        tok = Tokenizer.from_str(trained.backend_tokenizer.to_str())  # quicker than transformers' wrapper
        single, rows = timed(lambda: [tok.encode(codes_to_chars(clip, size)).ids for clip in first])
        converting, texts = timed(lambda: [codes_to_chars(clip, size) for clip in second])
        batch, more = timed(tok.encode_batch_fast, texts)
        return single, converting + batch, batch, sum(map(len, rows + more))

    return encode


def measure(name, units, rounds):
    codebooks, size, _ = WORKLOADS[name]
    clips = units // (FRAMES * codebooks)
    seen, *held_out = np.split(generate(2 * clips + clips // 8, codebooks, size), [clips, -clips])
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/codes.npy", np.concatenate(seen, axis=1))
        trained = [timed(train, folder, *WORKLOADS[name]) for train in (train_vocable, train_codec_bpe)]
    runs = [[(seconds, *encode(*held_out)) for seconds, encode in trained] for _ in range(rounds)]
    ours, theirs = np.min(runs, axis=0)
    single, batch = (part.size for part in held_out)
    columns = enumerate([single, batch, batch], 1)
    speeds = (f"{count / 1e6 / ours[at]:.0f} M units/s, **{theirs[at] / ours[at]:.1f}×**" for at, count in columns)
    training = f"{ours[0]:.2f} s, **{theirs[0] / ours[0]:.1f}×**"
    return name, training, *speeds, f"{ours[4]:,.0f}; {theirs[4]:,.0f}", f"{ours[4] / (single + batch):.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--units", type=int, default=2_000_000, help="How many to train on, and to encode in a batch.")
    parser.add_argument("--rounds", type=int, default=5, help="Of encoding.")
    args = parser.parse_args()
    rows = [measure(name, args.units, args.rounds) for name in WORKLOADS]  # codec-bpe prints while it trains
    header = ["", "training", "one call a clip", "batch", "batch, chars given", "ids: ours; theirs", "ids a unit"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
