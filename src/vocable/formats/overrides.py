"""What `load`'s options change in a Spec: the case step, ties, and where ids come from."""

from dataclasses import replace
from typing import Literal

from vocable._util.options import option
from vocable.errors import FormatError, UsageError, shown
from vocable.formats import role_names
from vocable.formats.tables.symbols import Table
from vocable.spec import NO_ID, Case, Protect, Spec, Step, Unigram
from vocable.vocabulary import Kind


def with_case(spec: Spec, case: Literal["upper", "lower", "keep"]) -> Spec:
    """Return `spec` with this case step in place of its own. A new one goes after added-token matching."""
    steps: list[Step] = [step for step in spec.steps if not isinstance(step, Case)]
    if case != "keep":
        own = [i for i, step in enumerate(spec.steps) if isinstance(step, Case)]
        first = next((i for i, step in enumerate(steps) if not isinstance(step, Protect)), len(steps))
        steps.insert(own[0] if own else first, Case(case))
    return replace(spec, steps=tuple(steps))


def with_ties(spec: Spec, ties: Literal["sentencepiece", "sentencepiece-0.2.1"], *, where: str) -> Spec:
    """Return `spec` with that release's arithmetic, if it is a unigram model. Raises UsageError for tokenizers' own."""
    if spec.segmenter == Unigram("tokenizers"):
        raise UsageError(f"{where}: {option('ties')} is for SentencePiece's models, and this one is run by tokenizers")
    return replace(spec, segmenter=Unigram(ties)) if isinstance(spec.segmenter, Unigram) else spec


def with_table(spec: Spec, table: Table, *, where: str) -> Spec:
    """Return `spec` with each token's id taken from `table`. A token that the table lacks is unknown.

    Raises FormatError if the table lacks a token of the template, or shares no ordinary token with `spec`.
    """
    own = spec.vocabulary
    spelled = own.spelled()
    if list(table.tokens) == spelled or list((table := table.without_fst_symbols()).tokens) == spelled:
        return spec
    kinds = {token: kind for token, kind in zip(spelled, own.kinds, strict=True) if kind != Kind.GAP}
    if not any(kinds.get(token) == Kind.NORMAL for token in table.ids):
        raise FormatError(f"{where}: none of the model's pieces is in this table")
    new_ids = {token_id: table.ids[token] for token_id, token in enumerate(spelled) if token in table.ids}
    for token_id in spec.template_ids:
        if token_id not in new_ids:
            raise FormatError(f"{where}: the table lacks {shown(spelled[token_id])}, which the model's template adds")
    renumbered = spec.renumbered(new_ids)
    return replace(
        renumbered,
        roles=tuple((dict(renumbered.roles) | role_names.by_name(table.ids)).items()),
        family=f"{spec.family} with a symbol table",
        vocabulary=replace(table, scores=()).vocabulary(own.spelling, kinds),
        pieces=spec.own_pieces,
        unknown=replace(spec.unknown, id=new_ids.get(spec.unknown.id, table.ids.get("<unk>", NO_ID))),
        special=table.special(spelled[token_id] for token_id in spec.special),
    )
