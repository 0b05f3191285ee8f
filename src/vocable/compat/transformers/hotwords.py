"""Hotwords for `generate`."""

from collections.abc import Iterable
from typing import Any

from vocable.errors import UsageError, WrongTypeError, shown
from vocable.speech import HotwordGraph


class HotwordLogitsProcessor:
    """Adds hotword bonuses to the scores: `model.generate(..., logits_processor=[processor], num_beams=5)`.

    Use beam search, since greedy search cannot undo a step into a phrase that then fails. The processor keeps no
    state, so one serves any number of calls.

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

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        """Return `scores`, a tensor (hypotheses, ids), plus what each id would earn after each row of `input_ids`."""
        states = [self._find_state_after(row) for row in input_ids.tolist()]
        table = self.graph.bonuses(states)[:, : scores.shape[1]]
        bonuses = scores.new_zeros(scores.shape)  # a model may have more rows than the tokenizer has ids
        bonuses[:, : table.shape[1]] = scores.new_tensor(table)
        bonuses[:, self._ends] = scores.new_tensor([[self.graph.finish(state)] for state in states])
        return scores + bonuses

    def _find_state_after(self, ids: list[int]) -> int:
        state, limit = self.graph.start, self.graph.tokenizer.id_limit()
        for token_id in ids:
            if 0 <= token_id < limit:
                state, _ = self.graph.step(state, token_id)
        return state
