"""The special-token ids that speech toolkits infer from the names of tokens."""

from collections.abc import Mapping

_NAMES = {
    "bos": ("<sos>", "<sos/eos>", "<s>"),
    "eos": ("<eos>", "<sos/eos>", "</s>"),
    "pad": ("<pad>",),
    "blank": ("<blank>", "<blk>"),
}


def by_name(ids: Mapping[str, int]) -> dict[str, int]:
    """Return {role: id} for the roles whose usual token is in {token: id}.

    >>> by_name({"<blk>": 0, "<sos/eos>": 1, "a": 2})
    {'bos': 1, 'eos': 1, 'blank': 0}
    """
    return {role: ids[name] for role, names in _NAMES.items() for name in reversed(names) if name in ids}
