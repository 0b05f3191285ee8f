// Writes Python's values as spec/packed.h describes. Nothing here knows a field: the core's reader judges the result.
#pragma once

#include <functional>

#include "base/errors.h"
#include "binding/common.h"

namespace vocable::binding {

struct Packer {
  nb::handle list_fields;  // from a class to its name and those of its fields, or to None if it is no dataclass
  Buffer<char> out = {};
  int depth = 0;

  // Throws FormatError, with the value's path, for a type that no field has.
  void pack(nb::handle value, const std::function<std::string()>& path) {
    const std::size_t start = out.size();
    out.resize(start + 5);
    if (++depth > kMaxDepth) throw FormatError(path() + ": no field of a Spec is nested so deeply");
    const char tag = write(value, path);
    --depth;
    if (out.size() > UINT32_MAX) throw LimitError("the Spec is over 4 GB");
    const auto size = std::uint32_t(out.size() - start - 5);
    out[start] = tag;
    std::memcpy(&out[start + 1], &size, sizeof size);
  }

 private:
  static constexpr int kMaxDepth = 32;

  char write(nb::handle value, const std::function<std::string()>& path) {
    if (value.is_none()) return 'N';
    if (PyLong_Check(value.ptr())) return write_integer(value);
    if (PyBytes_Check(value.ptr())) return append(view_of(nb::borrow<nb::bytes>(value))), 'B';
    if (PyUnicode_Check(value.ptr())) {
      if (PyUnicode_IS_ASCII(value.ptr()))
        return append({static_cast<const char*>(text_of(value).data), text_of(value).size}), 'S';
      return write(checked(PyUnicode_AsEncodedString(value.ptr(), "utf-8", "surrogatepass")), path), 'S';
    }
    if (const nb::object names = call(list_fields, value.type()); !names.is_none()) {
      bool is_first = true;
      for (const nb::handle name : nb::borrow<nb::tuple>(names)) {
        pack(name, path);
        if (std::exchange(is_first, false)) continue;
        pack(value.attr(name), [&] { return path() + (path().empty() ? "" : ".") + nb::str(name).c_str(); });
      }
      return 'R';
    }
    if (nb::hasattr(value.type(), "__iter__")) {
      std::size_t index = 0;
      for (const nb::handle item : value) {
        pack(item, [&] { return path() + "[" + std::to_string(index) + "]"; });
        ++index;
      }
      return 'L';
    }
    if (PyIndex_Check(value.ptr())) return write_integer(checked(PyNumber_Index(value.ptr())));
    throw FormatError(path() + ": no field of a Spec can hold " + shown(value));
  }

  // One that is too large becomes an end of the range, which the reader refuses.
  char write_integer(nb::handle value) {
    int overflow = 0;
    const std::int64_t read = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
    const std::int64_t number = overflow > 0 ? INT64_MAX : overflow < 0 ? INT64_MIN : read;
    return append({reinterpret_cast<const char*>(&number), sizeof number}), 'I';
  }

  void append(std::string_view bytes) { out.append(bytes.data(), bytes.size()); }
};

}  // namespace vocable::binding
