"""The tokens of a GGUF file that llama.cpp finds in text before it cuts the rest."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from vocable.formats.json_yaml import Fields
from vocable.formats.tables.symbols import Table
from vocable.spec import Protect, ProtectedToken
from vocable.vocabulary import Kind

# llama.cpp takes these for control tokens, whatever type the file gives them.
_ENDS = (
    "<|eot_id|>", "<|eot|>", "<|im_end|>", "<|end|>", "<|return|>", "<|call|>", "<|flush|>", "<|calls|>",
    "<end_of_turn>", "<|endoftext|>", "</s>", "<|eom_id|>", "<EOT>", "_<EOT>", "[EOT]", "[EOS]", "<|end_of_text|>",
    "<end_of_utterance>", "<eos>", "<turn|>", "<|tool_response>",
    "<\uff5cend▁of▁sentence\uff5c>", "[e~[", "<|ifm|im_end|>",
)  # fmt: skip
# It does the same for the first token of each list that the file has, unless one of the keys gives the id.
_FILL_IN = {
    ("fim_pre", "prefix"): (
        "<|fim_prefix|> <fim-prefix> <fim_prefix> <\uff5cfim▁begin\uff5c> <PRE> ▁<PRE> <|code_prefix|> <|prefix|>"
    ),
    ("fim_suf", "suffix"): (
        "<|fim_suffix|> <fim-suffix> <fim_suffix> <\uff5cfim▁hole\uff5c> <SUF> ▁<SUF> <|code_suffix|> <|suffix|>"
    ),
    ("fim_mid", "middle"): (
        "<|fim_middle|> <fim-middle> <fim_middle> <\uff5cfim▁end\uff5c> <MID> ▁<MID> <|code_middle|> <|middle|>"
    ),
    ("fim_pad",): "<|fim_pad|> <fim-pad> <fim_pad> <PAD> [PAD]",
    ("fim_rep",): "<|fim_repo|> <|repo_name|> <fim-repo> <REPO> <reponame>",
    ("fim_sep",): "<|file_sep|>",
}
_ALWAYS_FOUND = ("<|channel|>", "<|message|>", "<|start|>", "<|constrain|>")
_LONGEST_OVERLAP = 64


def list_tokens(table: Table, types: Sequence[int], keys: Fields, general: Fields) -> list[ProtectedToken]:
    """Return the tokens that are matched whole. Control tokens are `special`, and user-defined ones are not."""
    is_special = {
        text: types[token_id] != Kind.USER_DEFINED
        for text, token_id in table.ids.items()
        if Kind.UNKNOWN <= types[token_id] <= Kind.USER_DEFINED
    }
    is_special |= _classify_by_name(table.ids, keys)
    name, pre = general.get("name", "").lower(), keys.get("pre", "")
    is_phi = "phi-3" in name or "phi3" in name
    has_mask = pre.startswith("jina-v2") or general.get("architecture", "") in ("nomic-bert-moe", "jina-bert-v3")
    mask = "<mask>" if has_mask else "[MASK]" if "modern-bert" in name else None
    return [
        ProtectedToken(
            text, table.ids[text], special, text == mask, is_phi and text not in ("<unk>", "<s>", "<|endoftext|>")
        )
        for text, special in is_special.items()
    ]


def _classify_by_name(ids: Mapping[str, int], keys: Fields) -> dict[str, bool]:
    found = {text: True for text in _ENDS if text in ids}
    for roles, texts in _FILL_IN.items():
        if not any(keys.has(f"{role}_token_id") for role in roles):
            found |= dict.fromkeys([text for text in texts.split() if text in ids][:1], True)
    found |= {text: False for text in _ALWAYS_FOUND if text in ids}
    if "<|end|>" in ids and found.keys() & {"<|call|>", "<|calls|>"} and found.keys() & {"<|return|>", "<|flush|>"}:
        found["<|end|>"] = False
    return found


def make_steps(tokens: Sequence[ProtectedToken]) -> tuple[Protect, ...]:
    """Return steps that find the longest token first, wherever it is. One step would take the leftmost.

    The two differ only where a token can end with the start of a longer one, and a new step begins there.

    >>> len(make_steps([ProtectedToken("ab", 0), ProtectedToken("bcd", 1)]))
    2
    """
    groups: list[list[ProtectedToken]] = [[]]
    starts: dict[str, bool] = {}  # of the longer tokens in this step; True if only runs of one character have it
    for _, same_length in groupby(sorted(tokens, key=lambda t: -len(t.text.encode())), lambda t: len(t.text.encode())):
        batch = [(token, len(set(token.text)) == 1, min(len(token.text), _LONGEST_OVERLAP)) for token in same_length]
        ends = ((token.text[-n:], is_run) for token, is_run, size in batch for n in range(1, size))
        if any(end in starts and not (is_run and starts[end]) for end, is_run in ends):
            groups.append([])
            starts = {}
        for token, is_run, size in batch:
            groups[-1].append(token)
            starts |= {token.text[:n]: is_run and starts.get(token.text[:n], True) for n in range(1, size)}
    return tuple(Protect(tuple(group)) for group in groups if group)
