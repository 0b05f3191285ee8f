"""Hotwords for `generate`."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

from vocable.errors import UsageError, WrongTypeError, shown
from vocable.speech import HotwordGraph

_KEPT_GRAPHS = 16


class HotwordLogitsProcessor:
    """Adds hotword bonuses to the scores: `model.generate(..., logits_processor=[processor], num_beams=5)`.

    Use beam search, since greedy search cannot undo a step into a phrase that then fails. A phrase earns its bonus
    once in a sequence, or the model could gain without end by repeating it. One processor serves any number of calls.

    Args:
        graph: The hotwords and their bonuses.
        eos_token_id: The id or ids that end a sequence, and get the graph's `finish`. The default is the
            tokenizer's.

    Raises:
        WrongTypeError: `graph` is not a HotwordGraph.
        UsageError: The tokenizer has no end token, and none is given.

    Examples:
        >>> from vocable.speech import HotwordGraph
        >>> graph = HotwordGraph(vocable.train(["hello world"], kind="char"), ["hello"])
        >>> HotwordLogitsProcessor(graph, eos_token_id=0).graph is graph
        True
    """

    def __init__(self, graph: HotwordGraph, *, eos_token_id: int | Iterable[int] | None = None) -> None:
        if not isinstance(graph, HotwordGraph):
            raise WrongTypeError(f"expected a HotwordGraph, not {shown(graph)}")
        ends = graph.tokenizer.eos_id if eos_token_id is None else eos_token_id
        if ends is None:
            raise UsageError("the tokenizer's files do not say which token ends a sequence. Pass eos_token_id=.")
        self.graph, self._ends = graph, list(ends) if isinstance(ends, Iterable) else [ends]
        self._earned: dict[frozenset[int], HotwordGraph] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {"graph": self.graph, "_ends": self._ends}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _earned={})

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        """Return `scores`, a tensor (hypotheses, ids), plus what each id would earn after each row of `input_ids`."""
        limit = self.graph.tokenizer.id_limit()
        rows = [[token_id for token_id in row if 0 <= token_id < limit] for row in input_ids.tolist()]
        table = self._score(self.graph, rows)
        for at, row in enumerate(rows):
            # The last token may still turn a phrase into a longer word.
            if places := self.graph._find_earned(row[:-1]):
                table[at] -= self._score(self._select(places), [row])[0]
        bonuses = scores.new_zeros(scores.shape)  # a model may have more rows than the tokenizer has ids
        bonuses[:, : table.shape[1]] = scores.new_tensor(table[:, : scores.shape[1]])
        return scores + bonuses

    def _select(self, places: frozenset[int]) -> HotwordGraph:
        if (graph := self._earned.get(places)) is None:
            graph = self.graph._select(places)
            self._earned = dict([*list(self._earned.items())[-_KEPT_GRAPHS:], (places, graph)])
        return graph

    def _score(self, graph: HotwordGraph, rows: list[list[int]]) -> Any:
        states = [reduce(lambda state, token_id: graph.step(state, token_id)[0], row, graph.start) for row in rows]
        table = graph.bonuses(states)
        table[:, [end for end in self._ends if end < table.shape[1]]] = [[graph.finish(state)] for state in states]
        return table
