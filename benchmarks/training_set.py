"""Cut a recording whose text is imperfect into a training set, and check each utterance against what was said.

    python benchmarks/training_set.py CORPUS [--minutes 6] [--folder build/training-set]

Needs torch, transformers, piper-tts, soxr, soundfile, num2words and ctc-segmentation. Piper's en_US-ljspeech-medium
reads sentences of CORPUS, and model-written ones with numbers, a clause at a time, so each clause's time is known. The
text lacks an introduction and asides, holds paragraphs that are not read, and has a few wrong words. wav2vec2 listens.
Words are timed by aligning each clause alone with its true text. An utterance is right if it holds whole words to
within 0.05 s, and its label is exactly those words. ctc-segmentation gets
each sentence with its numbers in their usual words, and its segments count if their score is over each threshold.
"""

import argparse
import json
import random
import re
from pathlib import Path

import ctc_segmentation as peer
import numpy as np
import soundfile
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

import vocable
from vocable import speech
from vocable.speech.recordings.listening import listen
from vocable.speech.recordings.manifests import Audio

MODEL, TOLERANCE = "facebook/wav2vec2-base-960h", 0.05
NUMBERS = [
    ("The bridge was opened in 1894.", "The bridge was opened in eighteen ninety four."),
    ("She paid $42 for 3 tickets.", "She paid forty two dollars for three tickets."),
    ("We counted 1,250 birds that day.", "We counted one thousand two hundred and fifty birds that day."),
    ("It was his 21st visit to the city.", "It was his twenty first visit to the city."),
    ("Prices rose by 15% last year.", "Prices rose by fifteen percent last year."),
    ("The hall has 120 seats in all.", "The hall has a hundred and twenty seats in all."),
    ("They met again in 2005 and were friends.", "They met again in two thousand five and were friends."),
    ("The rope is 2.5 yards long.", "The rope is two point five yards long."),
]


def words_of(text):
    return re.findall(r"[a-z]+(?:'[a-z]+)*", text.lower())


def write_script(corpus, minutes):
    """Yield (written, said, whether they match) for each sentence. Either may be empty."""
    draw = random.Random(0)
    lines = re.findall(r"(?m)^[A-Z][a-z]*(?:,? [a-z]+){6,24}\.$", Path(corpus).read_text(encoding="utf-8"))
    lines = iter(draw.sample(sorted(set(lines)), 1000))
    yield from (("", next(lines), False) for _ in range(5))
    for n in range(round(minutes * 10)):
        line = next(lines)
        if n % 12 == 5:
            yield "", next(lines), False
        if n % 15 in (5, 9):
            yield from ((next(lines), "", False) for _ in range(draw.randint(1, 12)))
        if n % 5 == 2:
            yield *NUMBERS[n // 5 % len(NUMBERS)], True
        words = line.split()
        if n % 8 == 7:
            words[len(words) // 2] = max(words_of(next(lines)), key=len).upper()  # capitals mark it for the count
        yield " ".join(words), line, n % 8 != 7


def record(script, path):
    """Write the audio, and return (sentence, words, start, end) for each clause."""
    stem = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    voice = PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", stem + end) for end in ("", ".json")))
    rate, steady, clauses = voice.config.sample_rate, SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0), []
    with soundfile.SoundFile(path, "w", rate, 1) as file:
        for n, (_, said, _) in enumerate(script):
            for clause in re.split("(?<=,) ", said) if said else ():
                samples = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(clause, steady)])
                loud = (file.frames + np.flatnonzero(np.abs(samples) > 0.03)) / rate
                clauses.append((n, words_of(clause), loud[0], loud[-1]))
                file.write(np.r_[samples, np.zeros(round(rate * (0.3 if clause.endswith(".") else 0.1)))])
    return clauses


def time_words(tok, logits, shift, clauses):
    """Yield (sentence, words, start, end) for each word, by aligning each clause alone with what was really said."""
    for n, words, start, end in clauses:
        first = max(0, round((start - 0.1) / shift))
        try:
            rows = logits[first : round((end + 0.1) / shift)]
            timed = speech.align(tok, rows, " ".join(words), frame_shift=shift, offset=first * shift).words
        except vocable.UsageError:  # the model hears none of it
            timed = []
        if timed and all(word.heard for word in timed):
            yield from ((n, [word.text], word.start, word.end) for word in timed)
        else:
            yield n, words, start, end


def judge(name, utterances, script, words):
    right, kept = 0, set()
    for start, end, label in utterances:
        touched = [i for i, (_, _, a, b) in enumerate(words) if a < end - TOLERANCE and b > start + TOLERANCE]
        whole = touched and start <= words[touched[0]][2] + TOLERANCE and end >= words[touched[-1]][3] - TOLERANCE
        if whole and words_of(label) == [word for i in touched for word in words[i][1]]:
            right += 1
            kept.update(touched)
    matching = {i: b - a for i, (n, _, a, b) in enumerate(words) if script[n][2]}
    share = sum(matching.get(i, 0) for i in kept) / sum(matching.values())
    print(f"{name}: {right} of {len(utterances)} utterances are right, and hold {share:.1%} of the matching speech")


def judge_confidence(result, script, clauses):
    """A word is misplaced if it is a wrong one, or lies outside its sentence."""
    owners = [n for n, (written, _, _) in enumerate(script) for _ in written.split()]
    low = {True: [], False: []}
    for word, n in zip(result.words, owners, strict=True):
        times = [time for sentence, _, *both in clauses if sentence == n for time in both]
        is_placed = bool(times) and times[0] - 0.2 <= word.start <= times[-1] and not re.match("[A-Z]{3}", word.text)
        low[is_placed].append(word.confidence < 0.5)
    print(f"confidence under 0.5: {sum(low[False])} of {len(low[False])} wrong or unspoken words,", end=" ")
    print(f"{sum(low[True])} of {len(low[True])} others")


def run_peer(tok, logits, shift, script):
    readings = speech.number_readings("en")
    texts = [re.sub(r"\$?\d(?:[\d,.]*\d)?(%|st)?", lambda m: readings(m[0])[0], it) for it, _, _ in script if it]
    config = peer.CtcSegmentationParameters(char_list=list(tok.symbol_table), index_duration=shift)
    truth, begins = peer.prepare_token_list(
        config, [np.array(tok.encode(" ".join(words_of(it)).upper())) for it in texts]
    )
    timings, chances, _ = peer.ctc_segmentation(config, logits - np.logaddexp.reduce(logits, axis=1)[:, None], truth)
    return list(zip(peer.determine_utterance_segments(config, begins, chances, timings, texts), texts, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", help="English, with a sentence on each line")
    parser.add_argument("--minutes", type=float, default=6)
    parser.add_argument("--folder", type=Path, default="build/training-set", help="keeps the audio and the scores")
    args = parser.parse_args()
    script, audio, known = (
        list(write_script(args.corpus, args.minutes)),
        args.folder / "talk.wav",
        args.folder / "truth.json",
    )
    if not known.exists():
        args.folder.mkdir(parents=True, exist_ok=True)
        clauses = record(script, audio)
        logits, shift = listen(MODEL, Audio.of(str(audio)), lambda seconds: None)
        np.save(args.folder / "talk.npy", logits)
        known.write_text(json.dumps([clauses, shift]))
    (clauses, shift), logits = json.loads(known.read_text()), np.load(args.folder / "talk.npy")
    (args.folder / "talk.txt").write_text(text := " ".join(written for written, _, _ in script))
    tok = vocable.load(MODEL)
    result = speech.align(tok, logits, text, frame_shift=shift, readings=speech.number_readings("en"))
    print(f"{len(logits) * shift / 60:.1f} minutes, {len(result.words):,} words of text")
    words = list(time_words(tok, logits, shift, clauses))
    for longest in (20, 8):
        found = [(it.start, it.end, it.spoken) for it in speech.cut(result, max_seconds=longest)]
        judge(f"vocable, up to {longest} s", found, script, words)
    judge_confidence(result, script, clauses)
    segments = run_peer(tok, logits, shift, script)
    for least in (-2, -0.5):
        found = [(start, end, text) for (start, end, score), text in segments if score > least]
        judge(f"ctc-segmentation, scores over {least}", found, script, words)


if __name__ == "__main__":
    main()
