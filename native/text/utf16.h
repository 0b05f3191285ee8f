// From UTF-8 to the 16-bit code points that Python keeps most strings in, with vector instructions where there are any.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace vocable {

inline constexpr std::size_t kUtf16Slack = 16;

struct Utf16 {
  std::uint16_t* end;  // null unless the bytes were valid, and all their characters below U+10000
  bool is_latin1;      // all are below U+0100
};

// As read_bmp(), which is its plain twin. `out` needs room for bytes.size() + kUtf16Slack.
Utf16 to_utf16(std::string_view bytes, std::uint16_t* out);

}  // namespace vocable
