// The loops of a transcript that run over every byte or token, on Python's own lists.
#include <nanobind/stl/vector.h>

#include <cmath>

#include "binding/common.h"

namespace vocable::binding {

namespace {

// For each character of the UTF-8 that `parts` make up, the part that holds its first byte, and its last.
nb::tuple trace_characters(const std::vector<nb::bytes>& parts) {
  std::size_t count = 0;
  for (const nb::bytes& part : parts) count += count_chars(view_of(part));
  const nb::object first = checked(PyList_New(Py_ssize_t(count))), last = checked(PyList_New(Py_ssize_t(count)));
  PyObject **const firsts = PySequence_Fast_ITEMS(first.ptr()), **const lasts = PySequence_Fast_ITEMS(last.ptr());
  std::size_t done = 0;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const std::string_view part = view_of(parts[index]);
    const nb::int_ owner(index);
    if (done != 0 && !part.empty() && is_continuation(part[0])) Py_SETREF(lasts[done - 1], Py_NewRef(owner.ptr()));
    for (const std::size_t end = done + count_chars(part); done < end; ++done) {
      firsts[done] = Py_NewRef(owner.ptr());
      lasts[done] = Py_NewRef(owner.ptr());
    }
  }
  return nb::make_tuple(first, last);
}

// The part of `text` that each of `count` tokens has, where `owners` ascends and names one for each character.
nb::list split_by_owner(nb::str text, const std::vector<std::size_t>& owners, std::size_t count) {
  nb::list parts;
  for (std::size_t token = 0, at = 0; token < count; ++token) {
    const std::size_t start = at;
    while (at < owners.size() && owners[at] <= token) ++at;
    parts.append(checked(PyUnicode_Substring(text.ptr(), Py_ssize_t(start), Py_ssize_t(at))));
  }
  return parts;
}

// To the microsecond, and half to even, as Python rounds.
std::vector<double> in_seconds(std::vector<double> times, double unit, double offset) {
  for (double& time : times) time = std::nearbyint((offset + unit * time) * 1e6) / 1e6 + 0.0;
  return times;
}

}  // namespace

void bind_transcript(nb::module_& module) {
  module.def("trace_characters", trace_characters);
  module.def("split_by_owner", split_by_owner);
  module.def("in_seconds", in_seconds);
}

}  // namespace vocable::binding
