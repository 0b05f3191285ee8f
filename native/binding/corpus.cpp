// The passes that a corpus reader makes over every byte. Python's own hold the GIL, and are slow.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "binding/common.h"
#include "binding/ids.h"
#include "corpus/id_lines.h"
#include "corpus/records.h"

#ifndef _WIN32
#include <unistd.h>
#endif

namespace vocable::binding {

namespace {

std::optional<Roles> ask_roles(nb::handle find_roles, std::span<const std::string_view> names) {
  const WithGil gil;
  nb::list listed;
  for (const std::string_view name : names) listed.append(bytes_of(name));
  const nb::object found = call(find_roles, listed);
  if (found.is_none()) return {};
  using Place = std::optional<std::size_t>;
  auto [text, keys, duration, language] =
      nb::cast<std::tuple<std::size_t, std::vector<std::size_t>, Place, Place>>(found);
  return Roles{text, std::move(keys), duration, language};
}

void bind_records(nb::module_& module) {
  const auto column = [](Buffer<char> Records::* cells) {
    return [cells](const Records& self) { return bytes_of(self.*cells); };
  };
  nb::class_<Records>(module, "Records")
      .def("__len__", [](const Records& self) { return self.lines.size(); })
      .def("texts", column(&Records::texts))
      .def("keys", column(&Records::keys))
      .def("durations", column(&Records::durations))
      .def("languages", column(&Records::languages))
      .def("has_odd_key", [](const Records& self) { return self.has_odd_key; })
      .def("lines",
           [](const Records& self) -> std::optional<std::vector<std::size_t>> {
             if (self.lines.empty() || self.lines.back() + 1 == self.lines.size()) return {};
             return std::vector<std::size_t>(self.lines.begin(), self.lines.end());
           })
      .def("multiline", [](const Records& self) -> nb::object {
        if (!self.is_multiline) return nb::none();
        nb::list texts;
        std::size_t start = 0;
        for (const std::size_t end : self.text_ends) {
          texts.append(str_of({self.texts.data() + start, end - 1 - start}));
          start = end;
        }
        return nb::tuple(texts);
      });

  module.def("read_kaldi", [](const nb::bytes& data, std::size_t header_lines) {
    return without_gil([&, bytes = view_of(data)] { return read_kaldi(bytes, header_lines); });
  });

  module.def("read_json_lines", [](const nb::bytes& data, nb::handle find_roles) {
    const FindRoles ask = [&](std::span<const std::string_view> names) { return ask_roles(find_roles, names); };
    return without_gil([&, bytes = view_of(data)] { return read_json_lines(bytes, ask); });
  });
}

nb::object decode_lines(nb::handle decoder_object, const nb::bytes& data, std::optional<bool> keys, bool skip_special,
                        bool natural_spacing) {
  const Decoder& decoder = decoder_of(decoder_object);
  const DecodeOptions options{.skip_special = skip_special, .natural_spacing = natural_spacing};
  const auto lines = without_gil([&, bytes = view_of(data)] { return decode_id_lines(decoder, bytes, keys, options); });
  if (!lines) return nb::none();
  return nb::make_tuple(bytes_of(lines->text), lines->multiline, lines->has_key);
}

// The first `size` bytes of an open file, or none if they cannot all be read so. Most of the time of reading goes to
// the first touch of fresh memory, which threads can share.
nb::object read_in_parallel([[maybe_unused]] int descriptor, std::size_t size, unsigned threads) {
  constexpr std::size_t kPieceBytes = 4 << 20;
  const nb::object bytes = checked(PyBytes_FromStringAndSize(nullptr, Py_ssize_t(size)));
  std::atomic<std::size_t> done = 0;
  Interrupt interrupt(check_signals);
  without_gil([&, out = PyBytes_AS_STRING(bytes.ptr())] {
    parallel_for((size + kPieceBytes - 1) / kPieceBytes, threads, interrupt, [&](std::size_t task, unsigned) {
#ifndef _WIN32
      const std::size_t at = task * kPieceBytes, wanted = std::min(kPieceBytes, size - at);
      if (pread(descriptor, out + at, wanted, off_t(at)) == ssize_t(wanted)) done += wanted;
#endif
    });
  });
  return done == size ? bytes : nb::bytes("");
}

}  // namespace

void bind_corpus(nb::module_& module) {
  bind_records(module);
  module.def("decode_id_lines", &decode_lines, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
             nb::sig("def decode_id_lines(decoder: Decoder, data: bytes, keys: bool | None, skip_special: bool, "
                     "natural_spacing: bool, /) -> tuple[bytes, int, bool] | None"));

  module.def("read_in_parallel", read_in_parallel,
             nb::sig("def read_in_parallel(descriptor: int, size: int, threads: int, /) -> bytes"));
  module.def("count_line_ends", [](const nb::bytes& data) {
    const std::string_view bytes = view_of(data);
    std::size_t count = 0;
    for (std::size_t at = 0; at < bytes.size(); at += 240) {
      Byte in_part = 0;  // a one-byte sum lets the compiler count a whole vector at a time
      for (const char byte : bytes.substr(at, 240)) in_part = Byte(in_part + (byte == '\n'));
      count += in_part;
    }
    return count;
  });

  module.def("valid_prefix", [](const nb::bytes& data) {
    const std::string_view bytes = view_of(data);
    return bytes.size() < (1 << 16) ? valid_prefix(bytes) : without_gil([&] { return valid_prefix(bytes); });
  });
}

}  // namespace vocable::binding
