// Ids from Python's objects.
#pragma once

#include <algorithm>

#include "binding/common.h"
#include "decode/decoder.h"

namespace vocable::hotwords {
class Graph;
}

namespace vocable::binding {

// The value of an exact int, or -1 if it is huge.
inline std::int64_t small_value(PyObject* number) {
#if PY_VERSION_HEX >= 0x030C0000
  const auto* value = reinterpret_cast<PyLongObject*>(number);
  return PyUnstable_Long_IsCompact(value) ? PyUnstable_Long_CompactValue(value) : -1;
#else
  if (Py_SIZE(number) == 1) [[likely]]
    return reinterpret_cast<PyLongObject*>(number)->ob_digit[0];
  if (Py_SIZE(number) == 0) return 0;
  int overflow = 0;
  return PyLong_AsLongLongAndOverflow(number, &overflow);
#endif
}

enum class Skip { kNothing, kNegative, kUnused };  // the last is every id that has no token

// Sets `ids` from one id, or any iterable, array or tensor of them. Raises WrongTypeError or IdError.
void read_ids(const TokenTable& tokens, nb::handle given, Buffer<Id>& ids, Skip skip = Skip::kNothing);

// Returns `ids`, or raises IdError.
inline std::span<const Id> checked_ids(const Decoder& decoder, const std::vector<Id>& ids) {
  if (!std::ranges::all_of(ids, [&](Id id) { return decoder.tokens().has(id); }))
    raise("IdError", "an id is not in the vocabulary");
  return ids;
}

const Decoder& decoder_of(nb::handle object);        // of a _core.Decoder
const hotwords::Graph& graph_of(nb::handle object);  // of a _core.HotwordAutomaton

}  // namespace vocable::binding
