"""Training a table of characters."""

import re
from dataclasses import replace

from vocable import patterns
from vocable._util.options import option
from vocable.counting.job import Cuts, Job
from vocable.engine import compiler
from vocable.errors import UsageError, shown
from vocable.formats.tables import standalone
from vocable.formats.tables.symbols import NOT_IN_A_TABLE, Table
from vocable.formats.toolkits import wenet
from vocable.spec import NO_ID, Case, Spec
from vocable.training import normalization
from vocable.training.options import Options
from vocable.training.reserved_ids import Entry, ReservedIds, choose_alphabet
from vocable.vocabulary import Kind


def learn(job: Job, options: Options) -> Spec:
    """Return the Spec that `train` gives for "char": the characters in the order of their code points."""
    fixed = ReservedIds(options)
    steps = _build(list(fixed.kinds), fixed, options).steps
    counts = job.count_words(steps, Cuts(characters=True, symbols=options.user_defined_symbols))
    barred = {" ", *NOT_IN_A_TABLE, *fixed.kinds}
    if options.preset:  # WeNet and k2 cut a line at any whitespace
        barred |= set(filter(str.isspace, counts.characters))
    alphabet = choose_alphabet(counts.languages, options, barred)
    if options.vocab_size is not None:
        least = len(alphabet) if options.exact_size else 1
        advice = f"To keep the most frequent that fit, pass {option(exact_size=False)}." if least > 1 else ""
        alphabet = alphabet[: least + fixed.room(least, advice=advice)]
    entries = fixed.arrange([Entry(character.encode()) for character in sorted(alphabet)])
    return _build([entry.data.decode() for entry in entries], fixed, options)


def non_language_symbols(options: Options) -> tuple[str, ...] | None:
    """Return the user-defined symbols as WeNet takes them. Raises UsageError for one that it would never match."""
    for symbol in options.user_defined_symbols:
        if not re.fullmatch(patterns.BRACKETS, symbol) or symbol != symbol.upper():
            raise UsageError(f"WeNet matches only symbols like [NOISE], <NOISE> or {{NOISE}}, not {shown(symbol)}")
    return options.user_defined_symbols or None


def _build(tokens: list[str], fixed: ReservedIds, options: Options) -> Spec:
    units, steps = Table.of(tokens), normalization.steps(options.normalization)
    if options.case == "upper" or options.case == "lower":
        steps += (Case(options.case),)
    special = units.special(fixed.special)
    if options.preset == "wenet":
        if options.byte_fallback:
            raise UsageError("WeNet's char tokenizer has no byte fallback. Leave out the preset.")
        spec = wenet.char(units, non_language_symbols(options), unk=options.unk_token or "")
        return replace(spec, steps=steps + spec.steps, special=special)
    for symbol in options.user_defined_symbols:
        if (matched := compiler.normalize(steps, symbol)) != symbol:
            raise UsageError(f"{shown(symbol)} would never match, since text is normalized to {shown(matched)} first")
    space = "" if options.preset == "icefall" else None
    spec = standalone.characters(units, unk=options.unk_token, steps=steps, space=space)
    kinds = {token: kind for token, kind in fixed.kinds.items() if kind in (Kind.USER_DEFINED, Kind.BYTE)}
    unknown = spec.unknown if options.unk_token else replace(spec.unknown, id=NO_ID)
    return replace(spec, vocabulary=units.vocabulary(kinds=kinds), unknown=unknown, special=special)
