import numpy as np
import pytest
import tiktoken
from model_samples import texts
from speech_samples import in_worker, whisper_vocab

from vocable import patterns
from vocable.compat.whisper import LANGUAGES, TO_LANGUAGE_CODE, get_encoding, get_tokenizer


def multilingual(**options):
    return get_tokenizer(True, vocab=whisper_vocab(), **options)


def test_special_ids_move_with_the_number_of_languages():
    for count, shift in ((99, 0), (100, 1)):
        tok = multilingual(num_languages=count, language="Mandarin", task="translate")
        later = [tok.translate, tok.transcribe, tok.sot_lm, tok.sot_prev, tok.no_speech, tok.no_timestamps]
        assert [tok.eot, tok.sot, *later, tok.timestamp_begin] == [50257, 50258, *range(50358 + shift, 50365 + shift)]
        assert tok.sot_sequence_including_notimestamps == (50258, 50260, 50358 + shift, 50363 + shift)
        assert (tok.language, tok.task, tok.language_token, tok.num_languages) == ("zh", "translate", 50260, count)
        assert tok.all_language_tokens == tuple(range(50259, 50259 + count))
        assert tok.all_language_codes == tuple(LANGUAGES)[:count]
        assert (tok.special_tokens["<|30.00|>"], tok.encoding.n_vocab) == (51864 + shift, 51865 + shift)
    assert (multilingual().sot_sequence, TO_LANGUAGE_CODE["moldovan"]) == ((50258, 50259, 50359), "ro")


def test_the_english_one_has_no_language():
    tok = get_tokenizer(False, language="de", vocab=whisper_vocab(False))
    assert (tok.sot_sequence, tok.language, tok.task, tok.to_language_token("de")) == ((50257,), None, None, 50260)
    with pytest.raises(ValueError, match="no language"):
        assert tok.language_token
    with pytest.raises(KeyError, match="'yue'"):
        tok.to_language_token("yue")


@pytest.mark.parametrize("options", [{"language": "elvish"}, {"language": "yue"}, {"task": "sing"}])
def test_bad_options(options):
    with pytest.raises(ValueError, match=next(iter(options.values()))):
        multilingual(**options)


def test_timestamps_and_a_worker():
    tok = multilingual()
    ids = tok.encode("<|en|><|0.00|> hi<|1.08|>", allowed_special="all")
    assert ids == [50259, 50364, 4879, 50418]
    assert (tok.decode(np.array(ids)), tok.decode_with_timestamps(ids)) == ("<|en|> hi", "<|en|><|0.00|> hi<|1.08|>")
    assert (tok.decode([47238]), tok.decode([47238], errors="ignore")) == ("\ufffd", "")
    assert in_worker(tok.encode, " hi") == [4879]
    with pytest.raises(TypeError):
        tok.encode("a", add_special_tokens=True)


def test_non_speech_tokens():
    tok = multilingual()
    assert (len(tok.non_speech_tokens), tok.non_speech_tokens[:6]) == (82, (1, 2, 7, 8, 9, 10))
    assert tok.encode(" ♪")[0] in tok.non_speech_tokens and tok.encode(",")[0] not in tok.non_speech_tokens


def test_splitting_into_words():
    english, chinese = multilingual(), multilingual(language="zh")
    ids = english.encode("<|0.00|> Unaffable, 鳄鱼!", allowed_special="all")
    words, groups = english.split_to_word_tokens(ids)
    assert words == ["<|0.00|>", " Unaffable", ",", " 鳄鱼", "!"] == list(map(english.decode_with_timestamps, groups))
    assert english.split_tokens_on_spaces(ids) == (words, groups)
    assert chinese.split_to_word_tokens([47238, 226, 226, 47238]) == (
        ["鳄", "\ufffd", "\ufffd"],
        [[47238, 226], [226], [47238]],
    )
    assert english.split_tokens_on_unicode([]) == ([], [])


def outcome(function, *args, **options):
    try:
        return function(*args, **options)
    except (ValueError, KeyError) as error:
        return isinstance(error, KeyError)


def test_the_encoding_against_tiktoken():
    ours = get_encoding("multilingual", vocab=whisper_vocab())
    special, tokens = ours.unwrapped.special_ids, list(ours.unwrapped.spec.vocabulary.tokens)
    ranks = {token: i for i, token in enumerate(tokens[: ours.eot_token])}
    theirs = tiktoken.Encoding(
        "multilingual.tiktoken", pat_str=patterns.GPT2, mergeable_ranks=ranks, special_tokens=special
    )
    for name in ("name", "n_vocab", "max_token_value", "eot_token", "special_tokens_set"):
        assert getattr(ours, name) == getattr(theirs, name)
    choices = [{}, {"allowed_special": "all"}, {"disallowed_special": ()}, {"allowed_special": {"<|en|>"}}]
    choices += [{"allowed_special": {"<|en|>"}, "disallowed_special": ()}, {"disallowed_special": {"<|zh|>"}}]
    for i, text in enumerate(texts(60)):
        text = text + ["", " <|en|> a", "<|<|zh|>|><|en|>", "<|xx|>"][i % 4]
        for options in choices:
            assert outcome(ours.encode, text, **options) == outcome(theirs.encode, text, **options), (text, options)
        ids = ours.encode_ordinary(text)
        assert ids == theirs.encode_ordinary(text)
        for name in ("decode", "decode_bytes", "decode_tokens_bytes"):
            assert getattr(ours, name)(ids[1:]) == getattr(theirs, name)(ids[1:])
    for token in (" the", b"\xe9", "<|en|>", "no such token"):
        assert outcome(ours.encode_single_token, token) == outcome(theirs.encode_single_token, token)
    assert ours.decode_single_token_bytes(264) == b" the"
