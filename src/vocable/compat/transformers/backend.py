"""vocable's copy of a `tokenizers.Tokenizer`, the backend of transformers' fast tokenizers."""

import json
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from vocable._util.extras import LateModule
from vocable.compat.transformers.base import Engine, Plan, lock_of
from vocable.engine.padding import Entry
from vocable.errors import UnsupportedError, VocableError, shown
from vocable.formats.huggingface.reader import from_json
from vocable.tokenizer import Tokenizer

tokenizers: Any = LateModule("tokenizers")

_MODEL_OPTIONS = ["dropout", "unk_token", "continuing_subword_prefix", "end_of_word_suffix", "fuse_unk", "alpha"]
_MODEL_OPTIONS += ["byte_fallback", "ignore_merges", "max_input_chars_per_word"]
_PROBES = ("", " Hello,  wörld! It's 12345 .\n", "\t你好 ｶﾞ 🙂 İß e\u0301 ")
_MARKS = (2**31 - 2, 2**31 - 1)  # ids that stand for the two texts when a template is read


def _read_state(component: Any) -> object:
    try:
        return None if component is None else component.__getstate__()
    except Exception:  # tokenizers raises this bare class, for a component that is written in Python
        return "custom"


def _fingerprint(backend: Any) -> tuple[object, ...]:
    """Return a value that changes with the backend, but for its post-processor. Saving it whole would be too slow."""
    model, size = backend.model, backend.get_vocab_size(False)
    return (
        *map(_read_state, (backend.normalizer, backend.pre_tokenizer, backend.decoder)),
        backend.get_added_tokens_decoder(),
        (type(model), size, *(getattr(model, name, None) for name in _MODEL_OPTIONS)),
        [model.id_to_token(i) for i in range(0, size, size // 64 + 1)],
    )


class BackendEngine(Engine):
    """Encodes and decodes as `backend` does now.

    A backend cannot report a change, and comparing it costs more than a call. So it is compared only if some code has
    fetched it since the last time, or still holds it.
    """

    def __init__(self, name: str, backend: Any, *, encodes: bool) -> None:
        self.backend = backend  # None once it has changed
        self.fetched = True
        self.readers = 0  # calls under way that fetch the backend and are known not to change it
        self._fingerprint, self._processor_state = _fingerprint(backend), _read_state(backend.post_processor)
        self._encodes = encodes
        super().__init__(name, self._build)

    def is_held(self) -> bool:
        """Return whether anything refers to the backend but its tokenizer, this engine and the argument below."""
        return self.backend is not None and sys.getrefcount(self.backend) > 3

    def is_current(self) -> bool:
        """Return whether the backend is still as it was. A new template is taken up, as it needs no new tokenizer."""
        is_held = self.is_held()
        if (self.fetched or is_held) and (backend := self.backend) is not None:
            if _fingerprint(backend) != self._fingerprint:
                self.backend = None
            elif (state := _read_state(backend.post_processor)) != self._processor_state:
                self._processor_state, self.plans = state, {}
            self.fetched = is_held
        return self.backend is not None

    def _build(self) -> Tokenizer:
        try:
            self._saved = self.backend.to_str()
        except Exception as error:
            raise UnsupportedError(str(error)) from error
        document = json.loads(self._saved) | {"post_processor": None}
        if document["model"].get("dropout") or getattr(self.backend.model, "alpha", None):
            raise UnsupportedError("its model samples")
        tok = Tokenizer(from_json(document, where="its backend", ids_as_declared=True))
        self._all_special = all(token["special"] for token in document["added_tokens"])
        self._verify(tok, [token["content"] for token in document["added_tokens"]])
        return tok

    def _verify(self, tok: Tokenizer, added: list[str]) -> None:
        """Raise UnsupportedError on a difference: a backend's JSON is not all its state, and its versions differ."""
        for text in (*_PROBES, " a ".join(added), "".join(added), "a".join(added)):
            try:
                ids = tok.encode(text, allow_special=True)
            except VocableError:
                continue  # a call with such a text goes to transformers
            same = _encode(self.backend, [text], None)[0].ids == ids
            for skip in (False, True):
                same &= self.backend.decode(ids, skip_special_tokens=skip) == tok.decode(ids, skip_special=skip)
            if not same:
                raise UnsupportedError(f"vocable's result differs from this version's for {shown(text)}")

    def template(self, *, pair: bool, add_special: bool) -> list[Entry] | None:
        # Running the post-processor on marks reads any kind, with its type ids, as this version applies it.
        probe = tokenizers.Tokenizer(tokenizers.models.WordLevel(dict(zip("ab", _MARKS, strict=True)), "a"))
        probe.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
        if (processor := self.backend.post_processor) is not None:
            probe.post_processor = processor
        made = probe.encode("a", "b" if pair else None, add_special_tokens=add_special)
        entries = [
            Entry(True, _MARKS.index(i), type_id) if i in _MARKS else Entry(False, i, type_id)
            for i, type_id in zip(made.ids, made.type_ids, strict=True)
        ]
        added = probe.num_special_tokens_to_add(pair) if add_special else 0
        is_plain = (
            sorted(entry.value for entry in entries if entry.is_text) == list(range(1 + pair))
            and made.special_tokens_mask == [not entry.is_text for entry in entries]
            and (len(entries), made.n_sequences) == (added + 1 + pair, 1 + pair)
        )
        return entries if is_plain else None

    def takes(self, plan: Plan) -> bool:
        # With split_special_tokens, a special token that is passed over can still hide an added token that it overlaps.
        has_offsets = plan.trim is not None or "offset_mapping" not in plan.names
        return self._encodes and has_offsets and (plan.allow_special or self._all_special)

    def trim(self, settings: dict[str, Any]) -> int | None:
        state = self._processor_state
        processor = json.loads(state) if isinstance(state, bytes) else {}
        members = processor.get("processors", [processor])
        keeps_prefix = [it["add_prefix_space"] for it in members if it.get("trim_offsets")]
        # tokenizers trims after it cuts, and keeps the space before whichever token is then the first.
        moves_start = settings["stride"] is not None or settings["truncation_side"] == "left"
        if len(keeps_prefix) > 1 or any("processors" in it for it in members) or (any(keeps_prefix) and moves_start):
            return None
        return len(keeps_prefix) + any(keeps_prefix)

    def encodings(self, plan: Plan, first: list[str], second: list[str] | None) -> Callable[[], list[Any]]:
        return partial(self._make_encodings, self._processor_state, plan, first, second)

    def _make_encodings(self, state: object, plan: Plan, first: list[str], second: list[str] | None) -> list[Any]:
        inputs = first if second is None else list(zip(first, second, strict=True))
        made = _encode(self.backend_as_built(state), inputs, plan)
        return made if plan.settings["stride"] is None else [it for row in made for it in (row, *row.overflowing)]

    def backend_as_built(self, processor_state: object) -> Any:
        """Return a backend like this engine's when it had that post-processor."""
        if self.is_current() and self._processor_state == processor_state:
            return self.backend
        processor = json.loads(processor_state) if isinstance(processor_state, bytes) else None
        return tokenizers.Tokenizer.from_str(json.dumps(json.loads(self._saved) | {"post_processor": processor}))


def _encode(backend: Any, inputs: Sequence[Any], plan: Plan | None) -> list[Any]:
    """Return the backend's own Encodings, bare or by `plan`, and leave its settings as they were."""
    truncation = padding = None
    if plan and (given := plan.settings)["max_length"] is not None:
        truncation = {"max_length": given["max_length"], "strategy": given["truncation"]}
        truncation |= {"direction": given["truncation_side"], "stride": given["stride"] or 0}
    if plan and given["pad_id"] is not None:
        padding = {name: given[name] for name in ("pad_id", "pad_type_id", "pad_token")}
        padding |= {"direction": given["padding_side"], "length": given["width"]}
        padding["pad_to_multiple_of"] = given["multiple_of"]
    with lock_of(backend):
        before = backend.truncation, backend.padding, backend.encode_special_tokens
        _configure(backend, truncation, padding, plan is not None and not plan.allow_special)
        try:
            return list(backend.encode_batch(inputs, add_special_tokens=plan is not None and plan.add_special))
        finally:
            _configure(backend, *before)


def _configure(backend: Any, truncation: Any, padding: Any, split_special: bool) -> None:
    # Only on a change: a setter fails while another thread encodes.
    if backend.truncation != truncation:
        backend.enable_truncation(**truncation) if truncation else backend.no_truncation()
    if backend.padding != padding:
        backend.enable_padding(**padding) if padding else backend.no_padding()
    if backend.encode_special_tokens != split_special:
        backend.encode_special_tokens = split_special
