#include "binding/ids.h"

namespace vocable::binding {

namespace {

[[noreturn]] void raise_not_ids(nb::handle object) {
  PyErr_Clear();
  raise("WrongTypeError", "ids must be integers in one sequence, but found " + shown(object));
}

// kNoId for padding that is skipped.
Id read_any_id(const TokenTable& tokens, nb::handle item, Skip skip) {
  const nb::object number = nb::steal(PyNumber_Index(item.ptr()));
  if (!number) raise_not_ids(item);
  const std::int64_t id = small_value(number.ptr());
  if (tokens.has(id)) return Id(id);
  if (skip == Skip::kUnused || (skip == Skip::kNegative && number < nb::int_(0))) return kNoId;
  const std::string size = std::to_string(tokens.size());
  raise("IdError", "the id " + shown(number) + " is not in the vocabulary" +
                       (std::uint64_t(id) < tokens.size() ? ": it lies in a gap among its " + size + " ids"
                                                          : ", whose " + size + " ids start at 0"));
}

// Up to the first that is not an exact int in the vocabulary. Returns how many those are.
Py_ssize_t read_plain_ids(const TokenTable& tokens, PyObject* const* objects, Py_ssize_t count, Id* out) {
  for (Py_ssize_t i = 0; i < count; ++i) {
    if (!PyLong_CheckExact(objects[i])) [[unlikely]]
      return i;
    const std::int64_t id = small_value(objects[i]);
    if (!tokens.has(id)) [[unlikely]]
      return i;
    out[i] = Id(id);
    tokens.expect(Id(id));
  }
  return count;
}

}  // namespace

void read_ids(const TokenTable& tokens, nb::handle given, Buffer<Id>& ids, Skip skip) {
  if (PyObject* const one = given.ptr(); PyLong_CheckExact(one) && read_plain_ids(tokens, &one, 1, ids.resize(1)))
    return;
  nb::object items = nb::borrow(given);
  if (!PyList_Check(items.ptr()) && !PyTuple_Check(items.ptr())) [[unlikely]] {
    if (PyUnicode_Check(items.ptr()) || PyBytes_Check(items.ptr())) raise_not_ids(given);
    if (!PyLong_Check(items.ptr()) && nb::hasattr(items, "tolist")) items = items.attr("tolist")();
    const bool is_one = !Py_TYPE(items.ptr())->tp_iter && !PySequence_Check(items.ptr());
    items = checked(is_one ? PyTuple_Pack(1, items.ptr()) : PySequence_Tuple(items.ptr()));
  }
  const nb::ft_object_guard lock(items);
  const Py_ssize_t count = Py_SIZE(items.ptr());
  Id* const out = ids.resize(std::size_t(count));
  // The ints lie all over the heap. A loop this short has all their cache misses under way at once.
  for (const PyObject* number : std::span(PySequence_Fast_ITEMS(items.ptr()), std::min<std::size_t>(count, 128)))
    prefetch(&number->ob_type);
  const Py_ssize_t plain = read_plain_ids(tokens, PySequence_Fast_ITEMS(items.ptr()), count, out);
  if (plain == count) [[likely]]
    return;
  // Python code runs from here on, and could change a list. A tuple cannot change.
  const nb::object fixed = checked(PySequence_Tuple(items.ptr()));
  if (Py_SIZE(fixed.ptr()) != count) raise("UsageError", "the ids changed while they were read");
  std::size_t kept = std::size_t(plain);
  for (Py_ssize_t i = plain; i < count; ++i) {
    if (const Id id = read_any_id(tokens, PyTuple_GET_ITEM(fixed.ptr(), i), skip); id != kNoId) out[kept++] = id;
  }
  ids.resize(kept);
}

}  // namespace vocable::binding
