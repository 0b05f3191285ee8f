"""Race vocable's trainers against the other ones on your own text. Linux only.

    python benchmarks/train_speed.py --case KIND SIZE CORPUS [--case ...] [--runs 3]

CORPUS has one text a line. Each run is a new process on all cores, which trains on nine lines in ten and counts the
tokens of the tenth. The quickest run counts. dlib's trainer has no Python package, so that kind runs alone.
"""

import argparse
import io
import json
import os
import tempfile
from pathlib import Path

import peers
from measuring import fresh, print_table, read_lines, resident_megabytes, timed

# Each trainer returns a function to call once the clock has stopped, which gives the new tokenizer's `encode`.


def by_vocable(path, kind, size):
    import vocable

    as_sentencepiece = {"character_coverage": 1.0, "normalization": "nmt_nfkc"}
    as_peers = {"unigram": as_sentencepiece, "bpe": as_sentencepiece, "bytelevel": {"pattern": "gpt2"}}.get(kind, {})
    tok = vocable.train(vocable.corpus.Corpus(path, format="plain"), kind=kind, vocab_size=size, **as_peers)
    return lambda: tok.encode


def by_sentencepiece(path, kind, size):
    import sentencepiece

    prepare, options, model = str.strip, {"model_type": kind}, io.BytesIO()
    if kind == "bbpe":  # as vocable does, it keeps a piece for each byte that UTF-8 can hold
        letters = peers.byte_letters()
        required = letters[:0x20] + letters[0x21:0xC0] + letters[0xC2:0xF5]
        prepare, options = peers.recipe_letterer(), {"model_type": "unigram", "required_chars": required}
    options |= {"vocab_size": size, "character_coverage": 1.0, "num_threads": os.cpu_count(), "minloglevel": 2}
    with open(path, encoding="utf-8") as file:
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=map(prepare, file), model_writer=model, **options)

    def opened():
        processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
        return lambda text: processor.encode(prepare(text))

    return opened


def by_gigabpe(path, kind, size):
    import gigabpe

    gigabpe.train_tokenizer([path], vocab_size=size, pretokenizer="bytelevel", output=path + ".json")

    def opened():
        from vocable.vocabulary import unspell

        ids = json.loads(Path(path + ".json").read_bytes())["model"]["vocab"]
        return ranked(unspell(token, "gpt2") for token in sorted(ids, key=ids.get))

    return opened


def by_gigatoken(path, kind, size):
    import gigatoken

    tokens = gigatoken.train_bpe(path, size, [], separator=b"\n")[0]
    return lambda: ranked(token for _, token in sorted(tokens.items()))


def by_rustbpe(path, kind, size):
    import rustbpe

    from vocable.patterns import GPT2

    tok = rustbpe.Tokenizer()
    with open(path, encoding="utf-8") as file:
        tok.train_from_iterator((line.removesuffix("\n") for line in file), size, pattern=GPT2)
    return lambda: tok.encode


def ranked(tokens):
    import tiktoken

    from vocable.patterns import GPT2

    ranks = {bytes([byte]): byte for byte in range(256)}
    for token in tokens:
        ranks.setdefault(token, len(ranks))
    return tiktoken.Encoding("trained", pat_str=GPT2, mergeable_ranks=ranks, special_tokens={}).encode_ordinary


RIVALS = dict.fromkeys(("unigram", "bpe", "bbpe"), ("sentencepiece",))
RIVALS |= {"bytelevel": ("gigabpe", "gigatoken", "rustbpe"), "dlib": ()}


def one_run(library, path, kind, size, corpus):
    """Return the seconds, the peak MB, and the tokens of the unseen lines."""
    __import__(library)
    os.dup2(2, 1)  # some trainers print, and the table is on stdout
    seconds, opened = timed(globals()[f"by_{library}"], path, kind, size)
    peak = resident_megabytes("VmHWM")
    return seconds, peak, sum(map(len, map(opened(), read_lines(corpus)[::10])))


def row(kind, size, corpus, runs):
    libraries = ("vocable", *RIVALS[kind])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "seen.txt")
        path.write_text("".join(f"{line}\n" for i, line in enumerate(read_lines(corpus)) if i % 10), encoding="utf-8")
        rounds = [[fresh(one_run, name, str(path), kind, int(size), corpus) for name in libraries] for _ in range(runs)]
    (ours, _), *others = zip(map(min, zip(*rounds, strict=True)), libraries, strict=True)
    label = f"`{kind}` {size}, {Path(corpus).name}"
    if not others:
        return label, "", f"{ours[0]:.2f}", "", f"{ours[1]:.0f}", ""
    theirs, name = min(others)
    seconds, megabytes = f"{ours[0]:.2f} / {theirs[0]:.2f}", f"{ours[1]:.0f} / {theirs[1]:.0f}"
    return label, name, seconds, f"**{theirs[0] / ours[0]:.1f}×**", megabytes, f"{ours[2] / theirs[2]:.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--case", nargs=3, action="append", required=True, metavar=("KIND", "SIZE", "CORPUS"))
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if any(kind not in RIVALS or not size.isdecimal() for kind, size, _ in options.case):
        parser.error(f"KIND is one of {', '.join(RIVALS)}, and SIZE is a number")
    header = ["vocable / peer", "fastest peer", "seconds", "speed", "peak MB", "tokens"]
    print_table(header, (row(*case, options.runs) for case in options.case))


if __name__ == "__main__":
    main()
