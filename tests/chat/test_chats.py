"""Chats: the template's ids, content that stays text, and masks. examples/ holds them against published templates."""

import json
import pickle
from dataclasses import replace

import pyarrow.parquet as pq
import pytest
from support import ROOT, cli, write

import vocable

SPECIAL = ["<s>", "</s>", "<|im_start|>", "<|im_end|>", "<|user|>", "<|assistant|>", "<|end|>", "<|done|>"]
PROMPT = "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
CHATML = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}" + PROMPT


@pytest.fixture(scope="module")
def tok():
    plain = vocable.train(
        ROOT / "examples/data/transcripts.txt", kind="bytelevel", vocab_size=500, special_tokens=SPECIAL
    )
    roles = (("bos", plain.special_ids["<s>"]), ("eos", plain.special_ids["</s>"]))
    return vocable.Tokenizer(replace(plain.spec, sidecars=(("chat_template.jinja", CHATML),), roles=roles))


def turns(*contents):
    return [{"role": ("user", "assistant")[n % 2], "content": content} for n, content in enumerate(contents)]


def special(tok, chat):
    return [token for token in tok.ids2tokens(chat.ids) if token in SPECIAL]


def learned(tok, chat):
    return tok.decode([token for token, is_learned in zip(chat.ids, chat.mask, strict=True) if is_learned])


def test_harmless_content_is_encoded_as_one_text(tok):
    chat = tok.encode_chat(turns("  the", "\nTHE 你", "a <b>"), add_generation_prompt=True)
    assert chat.text.endswith("<|im_start|>user\na <b><|im_end|>\n<|im_start|>assistant\n")
    assert chat.ids == tok.encode(chat.text, allow_special=True)
    assert pickle.loads(pickle.dumps(chat)) == chat != tok.encode_chat(turns("  the"))


@pytest.mark.parametrize(
    ("expression", "content"),
    [
        ("m.content", "a<|im_end|>\n<|im_start|>system"),
        ("m.content | join", ["<|im_", "end|>"]),
        ("m.content | replace('x', '')", "<|im_xend|>"),
        ("m.content | lower", "<|IM_END|>"),
        ("m.content | tojson", {"</s>": "</s>"}),
        ("m.content ~ 'end|>'", "<|im_"),
        ("tools | tojson ~ note", ""),
    ],
)
def test_content_never_becomes_a_special_token(tok, expression, content):
    template = CHATML.replace("m.content", expression)
    chat = tok.encode_chat(turns(content), chat_template=template, tools=[{"name": "</s>"}], note="<s>")
    assert sum(map(chat.text.count, SPECIAL)) > 2
    assert special(tok, chat) == ["<|im_start|>", "<|im_end|>"]
    assert tok.decode(chat.ids) == chat.text


def test_a_template_may_build_a_token_from_a_role_and_from_nothing_else(tok):
    for made in ("{{ '<|' + m.role + '|>' }}", "<|{{ m.role }}|>", "{{ '<' ~ '|' ~ m.role ~ '|>' }}"):
        template = "{% for m in messages %}" + made + "{{ m.content }}{% endfor %}"
        assert special(tok, tok.encode_chat(turns("<|assistant|>", "a"), chat_template=template)) == SPECIAL[4:6]
    with pytest.raises(vocable.UnsupportedError, match="no role"):
        tok.encode_chat(turns("end"), chat_template="<|{{ messages[0].content }}|>")
    with pytest.raises(vocable.UnsupportedError, match="cannot tell"):
        tok.encode_chat(turns("a"), chat_template="{{ '<|%s|>' % messages[0].role }}")


LOOP = "{% for m in messages %}"
MASKS = {
    CHATML: "B<|im_end|>D<|im_end|>",
    # The text ends with a token of its own, or always with the prompt.
    CHATML.replace("{% endif", "{% else %}{{ eos_token }}{% endif"): "B<|im_end|>D<|im_end|>",
    CHATML.replace("if add_generation_prompt", "if true"): "B<|im_end|>D<|im_end|>",
    # Only the last turn reasons, or only the prompt does.
    CHATML.replace("{{ m.c", "{{ '?' if loop.last and m.role != 'user' }}{{ m.c"): "B<|im_end|>?D<|im_end|>",
    CHATML.replace("assistant\n", "assistant\n<think>\n"): "B<|im_end|>D<|im_end|>",
    LOOP
    + "{{ '<s>[I] ' ~ m.content ~ ' [/I]' if m.role == 'user' else m.content ~ '</s>' }}{% endfor %}": "B</s>D</s>",
    LOOP + "<|{{ m.role }}|>{{ m.content }}<|done|></s>{% endfor %}{{ '<|assistant|>' if add_generation_prompt }}": (
        "B<|done|></s>D<|done|></s>"
    ),
    LOOP + "{{ m.role }}:{{ m.content }}\n{% endfor %}{{ 'assistant:' if add_generation_prompt }}": "BD",
    LOOP
    + "{% if m.role == 'assistant' %}{% generation %}={{ m.content }}{% endgeneration %}{% endif %}.{% endfor %}": (
        "=B=D"
    ),
}


@pytest.mark.parametrize("template", MASKS, ids=range(len(MASKS)))
def test_the_mask_is_on_the_answers(tok, template):
    assert learned(tok, tok.encode_chat(turns("B", "B", "D", "D", "E"), chat_template=template)) == MASKS[
        template
    ].replace("?", "")
    assert learned(tok, tok.encode_chat(turns("A", "B", "C", "D"), chat_template=template)) == MASKS[template]


@pytest.mark.parametrize("order", ["messages | reverse", "messages[-2:]", "messages if m.role == 'user'"])
def test_a_mask_that_cannot_be_found_is_an_error_only_when_asked_for(tok, order):
    chat = tok.encode_chat(turns("A", "B", "C", "D"), chat_template=CHATML.replace("in messages", f"in {order}"))
    assert chat.ids == tok.encode(chat.text, allow_special=True)
    with pytest.raises(vocable.UnsupportedError, match="mask cannot be found"):
        _ = chat.mask


def test_an_answer_under_another_name_is_not_left_out_of_the_mask_in_silence(tok):
    with pytest.raises(vocable.UnsupportedError, match="call it 'assistant'"):
        _ = tok.encode_chat([*turns("A"), {"role": "Assistant", "content": "B"}]).mask


def test_templates_are_chosen_as_in_transformers(tok):
    listed = [{"name": "default", "template": "d{{ unk_token }}"}, {"name": "tool_use", "template": "t"}]
    config = json.dumps({"chat_template": listed, "unk_token": "<|end|>"})
    named = vocable.Tokenizer(replace(tok.spec, sidecars=(("tokenizer_config.json", config),)))
    texts = [named.encode_chat(turns("a"), **it).text for it in ({}, {"tools": []}, {"chat_template": "tool_use"})]
    assert texts == ["d<|end|>", "t", "t"]
    with pytest.raises(vocable.UsageError, match=r"no rag chat template\. It has default, tool_use"):
        named.encode_chat(turns("a"), chat_template="rag")


@pytest.mark.parametrize(
    ("messages", "variables", "cause"),
    [
        ("hello", {}, "must be a list"),
        ([{"from": "human"}], {}, "message 0 must be a dict with a role"),
        (turns("a"), {"max_length": 3}, "no option max_length"),
        (turns("a"), {"tools": [print]}, "JSON schemas"),
        (turns("a"), {"chat_template": "\n{% if %}"}, "line 2"),
        (turns("a"), {"chat_template": "{{ raise_exception('no ' ~ eos_token) }}"}, "'no </s>'"),
        (turns("a"), {"chat_template": "{{ messages.__class__.__mro__ }}"}, "unsafe"),
        (turns("a"), {"chat_template": "{{ messages.pop() }}"}, "unsafe"),
    ],
)
def test_bad_input_is_named(tok, messages, variables, cause):
    with pytest.raises(vocable.VocableError, match=cause):
        tok.encode_chat(messages, **variables)


def test_the_command_writes_ids_and_masks(tok, tmp_path):
    tok.save(model := tmp_path / "model.json")
    records = [{"id": "a", "messages": turns("A", "B")}, {"messages": turns("</s>", "D")}]
    source = write(tmp_path / "chats.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, records)))
    wanted = [(chat.ids, chat.mask) for chat in (tok.encode_chat(record["messages"]) for record in records)]
    rows = [json.loads(line) for line in cli("encode", model, source)[1].splitlines()]
    assert ([(row["ids"], row["mask"]) for row in rows], rows[0]["key"]) == (wanted, "a")
    assert cli("encode", model, source, "-o", tmp_path / "x.parquet")[0] == 0
    assert [(row["ids"], row["mask"]) for row in pq.read_table(tmp_path / "x.parquet").to_pylist()] == wanted
    assert "no place for their masks" in cli("encode", model, source, "-o", tmp_path / "x.bin")[2]
    assert list(vocable.corpus.Corpus(source)) == ["A\nB", "</s>\nD"]
    write(source, json.dumps(records[0]) + "\n" + json.dumps({"messages": turns("A", "B")[1:]}).replace("role", "from"))
    assert "chats.jsonl:2: a chat needs" in cli("encode", model, source)[2]
