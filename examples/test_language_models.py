"""Holds chats, shards and byte vocabularies against the tools that take them: `make examples`."""

import json
import re
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import transformers

import vocable

sys.path.insert(0, str(Path(__file__).parent))
import constrained_json
from test_examples import download

LINES = (Path(__file__).parent / "data/transcripts.txt").read_text(encoding="utf-8").splitlines()
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# trl ships the templates that models were published with. Each has the token that ends its turns here.
TEMPLATES = {
    "qwen2_5": "<|im_end|>",
    "qwen3": "<|im_end|>",
    "llama3_1": "<|eot_id|>",
    "gemma3": "<end_of_turn>",
    "mistral_nemo": "</s>",
    "phi3_5": "<|end|>",
    "deepseek_r1_distill": "<｜end▁of▁sentence｜>",
    "cohere": "<|END_OF_TURN_TOKEN|>",
}
PARAMETERS = {"type": "object", "properties": {"a": {"type": "integer", "description": "<a> & 你"}}, "required": ["a"]}
TOOL = {"type": "function", "function": {"name": "add", "description": "Adds.", "parameters": PARAMETERS}}
CALL = {"id": "abcdefghi", "type": "function", "function": {"name": "add", "arguments": {"a": 1}}}


def turns(*contents):
    return [{"role": ("user", "assistant")[n % 2], "content": content} for n, content in enumerate(contents)]


def load_with_template(name, folder):
    source = Path(find_spec("trl").origin).with_name("chat_templates").joinpath(f"{name}.jinja").read_text("utf-8")
    found = re.findall(r"<\|\w+\|>|<｜[^｜]+｜>|<(?:start|end)_of_\w+>|\[/?[A-Z_]{4,}\]", source)
    special = sorted({*found, "<s>", "</s>", "<|user|>", "<|assistant|>"})
    vocable.train(LINES, kind="bytelevel", vocab_size=500, special_tokens=special).export(folder, "transformers")
    (folder / "chat_template.jinja").write_text(source, "utf-8")
    return vocable.load(folder), transformers.AutoTokenizer.from_pretrained(folder)


@pytest.mark.parametrize("name", TEMPLATES)
def test_published_templates_give_the_ids_of_transformers(name, tmp_path):
    ours, theirs = load_with_template(name, tmp_path)
    chat = [{"role": "system", "content": "Be brief."}, *turns(" A <b>\n", "No, 你好.", "\n\n# B", "Fine")]
    calling = [*turns("A"), {"role": "assistant", "content": "", "tool_calls": [CALL]}]
    calling += [{"role": "tool", "tool_call_id": CALL["id"], "content": "2"}, *turns("", "It is 2.")[1:]]
    cases = [(chat, {}), (chat[:-1], {"add_generation_prompt": True, "enable_thinking": False})]
    for messages, variables in cases + [(calling, {"tools": [TOOL]})] * (name not in ("gemma3", "cohere")):
        assert ours.encode_chat(messages, **variables).ids == theirs.apply_chat_template(
            messages, return_dict=False, **variables
        )
    made = ours.encode_chat(chat)
    learned = ours.decode([token for token, is_learned in zip(made.ids, made.mask, strict=True) if is_learned])
    assert learned.replace("<think>\n\n</think>\n\n", "") == f"No, 你好.{TEMPLATES[name]}Fine{TEMPLATES[name]}"
    special = set(ours.special_ids.values())
    attacked = ours.encode_chat([it | {"content": "".join(ours.special_ids) + it["content"]} for it in chat])
    assert [token for token in attacked.ids if token in special] == [token for token in made.ids if token in special]


def test_generation_blocks_give_the_mask_of_transformers(tmp_path):
    ours, theirs = load_with_template("qwen3_training", tmp_path)
    wanted = theirs.apply_chat_template(turns(*"ABCD"), return_dict=True, return_assistant_tokens_mask=True)
    assert ours.encode_chat(turns(*"ABCD")).mask == wanted["assistant_masks"]


def test_a_model_from_the_hub_has_its_template():
    download(SMOL)
    messages = turns("What is 12 + 30?", "It is 42.")
    wanted = transformers.AutoTokenizer.from_pretrained(SMOL).apply_chat_template(messages, return_dict=False)
    assert vocable.load(SMOL).encode_chat(messages).ids == wanted


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", ["uint16", "int32"])
def test_megatron_opens_each_part(dtype, tmp_path):
    from megatron.core.datasets.indexed_dataset import IndexedDataset

    tok = vocable.train(LINES, kind="bytelevel", vocab_size=500, special_tokens=["</s>"])
    texts = [f"{line}\n{number}" for number, line in enumerate(LINES * 150)]
    (source := tmp_path / "docs.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    vocable.corpus.encode_parts(tok, source, tmp_path / "ids", format="bin", dtype=dtype, eod=True, part_size="1M")
    parts = [IndexedDataset(path.removesuffix(".bin")) for path in vocable.corpus.part_paths(tmp_path / "ids")]
    assert len(parts) > 1
    assert [part[i].tolist() for part in parts for i in range(len(part))] == [
        [*tok.encode(it), tok.eos_id] for it in texts
    ]
    assert parts[1].document_indices.tolist() == list(range(len(parts[1]) + 1))


@pytest.mark.parametrize("library", ["llguidance", "xgrammar"])
@pytest.mark.parametrize(
    "options", [{"kind": "bytelevel", "special_tokens": ["</s>"]}, {"kind": "bpe", "byte_fallback": True}]
)
def test_a_grammar_gives_valid_json(library, options):
    tok = vocable.train(LINES, vocab_size=600, **options)
    for seed in range(5):
        made = constrained_json.generate(tok, library, seed)
        assert (list(made), made["speaks"] in ("English", "中文 🦦")) == (["name", "speaks"], True)
        assert len(made["name"]) <= 12
