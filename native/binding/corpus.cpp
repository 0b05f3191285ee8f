// The two passes that a corpus reader makes over every byte. Python's own hold the GIL, and count slowly.

#include "binding/common.h"

namespace vocable::binding {

void bind_corpus(nb::module_& module) {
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
    if (bytes.size() < (1 << 16)) return valid_prefix(bytes);
    const NoGil no_gil;
    return valid_prefix(bytes);
  });
}

}  // namespace vocable::binding
