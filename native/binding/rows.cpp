// The result of a batch.
#include <nanobind/ndarray.h>

#include <algorithm>

#include "base/errors.h"
#include "binding/common.h"
#include "corpus/id_lines.h"
#include "encode/batch.h"

namespace vocable::binding {

namespace {

template <class T>
Buffer<T> buffer_of(const nb::bytes& bytes) {
  Buffer<T> values;
  const std::size_t count = bytes.size() / sizeof(T);
  std::memcpy(values.resize(count), bytes.c_str(), count * sizeof(T));
  return values;
}

template <class T>
auto array_of(const Buffer<T>& values, nb::handle owner) {
  return nb::ndarray<nb::numpy, T, nb::ndim<1>>(values.data(), {values.size()}, owner);
}

template <auto kWrite, class Keys>
nb::bytes lines_of(const Rows& rows, Keys keys) {
  return bytes_of(without_gil([&] { return kWrite(rows, keys); }));
}

}  // namespace

void bind_rows(nb::module_& module) {
  nb::class_<Rows>(module, "Rows")
      .def("__len__", &Rows::size)
      .def(
          "row",
          [](const Rows& self, std::size_t row) {
            if (row >= self.size()) throw nb::index_error();
            const std::span<const Id> ids = self[row];
            nb::object list = checked(PyList_New(Py_ssize_t(ids.size())));
            for (std::size_t i = 0; i < ids.size(); ++i)
              PyList_SET_ITEM(list.ptr(), Py_ssize_t(i), checked(PyLong_FromLong(ids[i])).release().ptr());
            return list;
          },
          nb::sig("def row(self, row: int, /) -> list[int]"))
      // Writable, because torch takes no other kind without a copy. Nothing here indexes by an id.
      .def("ids", [](nb::pointer_and_handle<Rows> self) { return array_of(self.p->ids, self.h); })
      // Rows are found by these, so the caller gets a copy.
      .def("offsets", [](const Rows& self) { return array_of(self.offsets, nb::handle()).cast(nb::rv_policy::copy); })
      .def("positions", [](nb::pointer_and_handle<Rows> self,
                           std::size_t column) { return array_of(self.p->positions.at(column), self.h); })
      .def("set_positions",
           [](Rows& self, std::size_t column, const nb::bytes& values) {
             if (values.size() != self.ids.size() * sizeof(Id) || !self.positions.at(column).empty())
               throw FormatError("a batch's positions do not fit its ids");
             self.positions[column] = buffer_of<std::int32_t>(values);
           })
      .def_ro("departs_from_tokenizers", &Rows::departs_from_tokenizers)
      .def("id_count", [](const Rows& self) { return self.ids.size(); })
      .def("to_lines", [](const Rows& self) { return lines_of<write_id_lines>(self, std::nullopt); })
      .def("to_keyed_lines",
           [](const Rows& self, const nb::bytes& keys) { return lines_of<write_id_lines>(self, view_of(keys)); })
      .def("to_json_lines",
           [](const Rows& self, const nb::bytes& keys) { return lines_of<write_json_lines>(self, view_of(keys)); })
      .def("to_bytes", [](const Rows& self) { return nb::make_tuple(bytes_of(self.ids), bytes_of(self.offsets)); })
      .def_static("from_bytes", [](const nb::bytes& ids, const nb::bytes& offsets) {
        Rows rows{buffer_of<Id>(ids), buffer_of<std::int64_t>(offsets)};
        if (rows.offsets.empty() || rows.offsets[0] != 0 || rows.offsets.back() != std::int64_t(rows.ids.size()) ||
            !std::ranges::is_sorted(rows.offsets)) {
          throw FormatError("a batch's offsets do not run in order over its ids");
        }
        return rows;
      });
}

}  // namespace vocable::binding
