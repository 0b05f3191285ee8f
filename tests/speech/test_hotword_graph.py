"""The hotword graph against plain substring search."""

import copy
import pickle
import random
import re

import numpy as np
import pytest
from model_samples import FAMILIES, HUGGING_FACE
from speech_samples import small_whisper, table, trained

import vocable
from vocable import FormatError, IdError, UsageError, WrongTypeError
from vocable.speech import HotwordGraph

SAMPLES = FAMILIES | {
    name: lambda n=name: vocable.load(HUGGING_FACE[n]()) for name in ("roberta", "t5", "suffix", "ctc")
}
WORDS = ["the", "hello", "token", "tokens", "world", "привет", "café", "你好", "好", "世界", "天气", "isn't", ","]
UNSPACED = "\u2e80-\u9fff"


def total(graph, ids):
    state, paid = graph.start, 0.0
    for token_id in ids:
        state, bonus = graph.step(state, token_id)
        paid += bonus
    return round(paid + graph.finish(state), 6)


def items(text):
    """The words of spaced scripts, and every other character but whitespace."""
    return re.findall(rf"[^\W{UNSPACED}]+|\S", text)


def searched(phrases, text, exact_case=False):
    boosts = {}
    if not exact_case:
        phrases, text = [(phrase.lower(), boost) for phrase, boost in phrases], text.lower()
    for change in (str, lambda word: word[0].upper() + word[1:]):
        for phrase, boost in phrases:
            first, *rest = items(phrase)
            boosts.setdefault((change(first), *rest), boost)
    found = items(text)
    places = [(p, b) for p, b in boosts.items() for at in range(len(found)) if tuple(found[at : at + len(p)]) == p]
    return round(sum(boost * len("".join(phrase)) for phrase, boost in places), 6)


@pytest.mark.filterwarnings("ignore::vocable.VocableWarning")
@pytest.mark.parametrize("name", SAMPLES)
def test_the_total_is_that_of_substring_search_on_the_decoded_text(name):
    tok, rng, earned = SAMPLES[name](), random.Random(0), 0
    known = [word for word in WORDS if not any(token.loss for token in tok.explain(f"{word} {word}"))]

    def text(most):
        return " ".join(rng.choices(rng.sample(known, 3), k=rng.randint(1, most)))

    def decoded(ids):
        if name == "dlib" or name == "ctc":  # dlib drops every space, and CTC's decoder the repeats
            return b"".join(tok.token_bytes([i])[0] for i in ids).decode(errors="replace")
        return tok.decode(ids, spacing="natural")

    for exact_case in (False, True) * 8:
        listed = [(text(3), rng.choice([1, 2.5, -1])) for _ in range(8)]
        graph = HotwordGraph(tok, [f"{phrase} :{boost}" for phrase, boost in listed], exact_case=exact_case)
        assert not graph.rejected
        phrases = [(decoded(tok.encode(phrase)), boost) for phrase, boost in listed]
        for seed in range(25):
            line = rng.choice(["", " "]).join(rng.choice([text(2), rng.choice(listed)[0], "Hello"]) for _ in range(3))
            ids = [i for i in tok.sample(line, seed=seed) if i not in tok.spec.special]
            assert total(graph, ids) == searched(phrases, decoded(ids), exact_case), (listed, tok.ids2tokens(ids))
            earned += total(graph, ids) != 0
    assert earned > 50


def test_any_bytes_in_any_tokens():
    tok, rng = small_whisper(), random.Random(1)
    listed = [("你好", 1), ("好你好", 2), ("a", 3), ("a 好", 1), ("é", 1), ("bb", 1)]
    graph = HotwordGraph(tok, [f"{phrase} :{boost}" for phrase, boost in listed])
    parts = [list("你".encode()), list("好".encode()), list("é".encode()), *([i] for i in (32, 97, 256, 257, 258, 259))]
    parts += [[0xA5, 0xBD], [0xE4], [0xF4, 0x90, 0x80, 0x80]]
    for _ in range(3000):
        ids = [i for part in rng.choices(parts, k=rng.randrange(8)) for i in part]
        assert total(graph, ids) == searched(listed, tok.decode(ids)), ids


def test_the_bonus_is_paid_as_the_phrase_is_matched():
    graph = HotwordGraph(small_whisper(), ["鳄鱼 :3", "ab"])

    def bonuses(data):
        state, paid = graph.start, []
        for byte in data:
            state, bonus = graph.step(state, byte)
            paid.append(round(bonus, 6))
        return [*paid, graph.finish(state)]

    assert bonuses("鳄鱼".encode()) == [1, 1, 1, 1, 1, 1, 0]
    assert bonuses("鳄你".encode()) == [1, 1, 1, -3, 0, 0, 0]
    assert (bonuses(b"ab "), bonuses(b"abc"), bonuses(b"A")) == ([1.5, 1.5, 0, 0], [1.5, 1.5, -3, 0], [1.5, -1.5])


def test_blanks_and_special_tokens_change_nothing_but_unknown_text_ends_a_match():
    tok = table("<blk>", "<sos/eos>", "<unk>", "你", "好")
    graph = HotwordGraph(tok, ["你好"])
    state = graph.step(graph.start, 3)[0]
    assert graph.step(state, 0) == graph.step(state, 1) == (state, 0)
    assert (total(graph, [3, 0, 1, 4]), total(graph, [3, 2, 4])) == (3, 0)


def test_thai_needs_no_word_edges_and_a_listed_capital_keeps_its_boost():
    tok = small_whisper()
    graph = HotwordGraph(tok, ["ทะเล :1", "ab :1", "Ab :5", "ab :9"], exact_case=True)
    assert [total(graph, tok.encode(text)) for text in ("ไปทะเลกับ", "ab", "Ab", "AB")] == [4, 2, 10, 0]


@pytest.mark.parametrize("lexicon", [None, {"天气": "▁ w e"}])
def test_bonuses_holds_each_steps_bonus(lexicon):
    tok = trained("char" if lexicon else "bbpe")
    graph, states = HotwordGraph(tok, ["天气 :2", *["天", "the park"] * (not lexicon)], lexicon=lexicon), [0]
    for token_id in tok.encode("天气 the park we"):
        states.append(graph.step(states[-1], token_id)[0])
    wanted = [[graph.step(state, i)[1] for i in range(tok.id_limit())] for state in states]
    found = graph.bonuses(np.array(states))
    assert (found.dtype, found.any(), graph.bonuses([]).shape) == (np.float32, True, (0, tok.id_limit()))
    assert np.allclose(found, wanted, atol=1e-5)


def test_phones_are_matched_as_tokens():
    phones = table("<blk>", "n", "i3", "h", "ao3", "ao4")
    graph = HotwordGraph(phones, ["你好 :1"], lexicon={"你": "n i3", "好": ["h ao3", "h ao4"]})
    assert [total(graph, ids) for ids in ([3, 1, 2, 0, 3, 4, 1], [1, 2, 3, 5], [1, 2, 3])] == [4, 4, 0]
    assert total(HotwordGraph(phones, ["n i3"]), [3, 1, 2, 3]) == 3


def test_a_table_of_subwords_needs_no_model():
    tokens = ("<blk>", "<unk>", "▁HE", "LLO", "▁H", "ELLO", "▁WORLD")
    graph = HotwordGraph(table(*tokens, case="upper"), ["hello :1", "▁WORLD :2"])
    assert total(graph, [2, 3, 6]) == total(graph, [4, 5, 6]) == 15
    assert total(HotwordGraph(table(*tokens), ["hello :1"]), [2, 3, 6]) == 5


def test_it_pickles_and_does_not_change():
    tok = trained("unigram")
    with pytest.raises(FormatError, match=r"1 hotword cannot be used.*line 2, '鳄'.*strict=False"):
        HotwordGraph(tok, ["the park", "鳄"])
    graph = HotwordGraph(tok, ["the park", "鳄"], boost=2, strict=False)
    for twin in (pickle.loads(pickle.dumps(graph)), copy.deepcopy(graph)):
        assert (total(twin, tok.encode("in the park")), twin.rejected[0].line) == (14, 2)
    with pytest.raises(AttributeError):
        graph.start = 1
    assert total(HotwordGraph(tok, []), [5, 6]) == 0


def test_mistakes():
    graph = HotwordGraph(small_whisper(), ["a"])
    assert graph.step(state=np.int64(0), token_id=np.int32(97)) == graph.step(0, 97)
    for state in (-1, 10**6, 2**70, 0x80 << 32):
        for call in (graph.finish, lambda state: graph.step(state, 1), lambda state: graph.bonuses([state])):
            with pytest.raises(UsageError, match="not a state"):
                call(state)
    for token_id in (-1, 10**6):
        with pytest.raises(IdError):
            graph.step(0, token_id)
    for call in (lambda: graph.step(0), lambda: graph.step(0, "a"), lambda: graph.bonuses(0)):
        with pytest.raises(WrongTypeError):
            call()
    with pytest.raises(UsageError, match="boost"):
        HotwordGraph(small_whisper(), ["a"], boost=float("nan"))


def test_phrases_over_many_characters_and_very_long_ones():
    rng, letters = random.Random(2), [chr(0x4E00 + at) for at in range(200)]
    tokens = list(
        dict.fromkeys([*letters, letters[0] * 300, *("".join(rng.choices(letters[:4], k=3)) for _ in range(40))])
    )
    tok = table("<blk>", *tokens, "▁")
    listed = [("".join(rng.choices(some, k=rng.randint(2, 6))), 1) for some in [letters, letters[:4]] * 60]
    listed += [(letters[1] + letter, 2) for letter in letters[::2]] + [(letters[0] * 290, 1), (letters[0] * 400, 1)]
    graph = HotwordGraph(tok, [f"{phrase} :{boost}" for phrase, boost in listed])
    for _ in range(40):
        ids = [i for _ in range(4) for i in (2, rng.randint(1, 200), *rng.choices(range(201, len(tokens) + 1), k=2))]
        assert total(graph, ids) == searched(listed, tok.decode(ids, spacing="natural")), ids
