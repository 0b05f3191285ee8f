// UTF-8. Text inside the core is always valid: the binding checks or makes it so.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace vocable {

using Byte = unsigned char;
inline constexpr std::string_view kSpaceMark = "\xE2\x96\x81";  // ▁
inline constexpr std::string_view kReplacement = "\xEF\xBF\xBD";

struct Char {
  char32_t code;
  std::uint32_t size;  // bytes
};

constexpr bool is_continuation(char byte) { return (Byte(byte) & 0xC0) == 0x80; }

constexpr bool is_surrogate(char32_t code) { return code >> 11 == 0xD800 >> 11; }
constexpr bool is_ascii_letter(char32_t code) { return (code | 0x20) >= 'a' && (code | 0x20) <= 'z'; }

constexpr std::uint32_t char_size(char lead) {
  return 1u + (Byte(lead) >= 0xC0) + (Byte(lead) >= 0xE0) + (Byte(lead) >= 0xF0);
}

// `at` must start a whole, valid character.
inline Char read_char(const char* at) {
  const auto tail = [at](int i) { return char32_t(Byte(at[i]) & 0x3F); };
  const char32_t lead = Byte(at[0]);
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xE0) return {(lead & 0x1F) << 6 | tail(1), 2};
  if (lead < 0xF0) return {(lead & 0x0F) << 12 | tail(1) << 6 | tail(2), 3};
  return {(lead & 0x07) << 18 | tail(1) << 12 | tail(2) << 6 | tail(3), 4};
}

// The character that ends at `end`.
inline Char read_char_before(const char* end) {
  while (is_continuation(*--end)) {
  }
  return read_char(end);
}

// `text` without the characters at its start, or its end, for which `test` holds.
template <class Test>
std::string_view strip_start(std::string_view text, Test test) {
  for (Char c; !text.empty() && test((c = read_char(text.data())).code);) text.remove_prefix(c.size);
  return text;
}
template <class Test>
std::string_view strip_end(std::string_view text, Test test) {
  for (Char c; !text.empty() && test((c = read_char_before(text.data() + text.size())).code);)
    text.remove_suffix(c.size);
  return text;
}

// Writes up to four bytes, and returns their end.
inline char* write_char(char* out, char32_t code) {
  if (code < 0x80) {
    *out++ = char(code);
    return out;
  }
  if (code < 0x800) {
    *out++ = char(0xC0 | code >> 6);
  } else {
    if (code < 0x10000) {
      *out++ = char(0xE0 | code >> 12);
    } else {
      *out++ = char(0xF0 | code >> 18);
      *out++ = char(0x80 | (code >> 12 & 0x3F));
    }
    *out++ = char(0x80 | (code >> 6 & 0x3F));
  }
  *out++ = char(0x80 | (code & 0x3F));
  return out;
}

inline void append_char(std::string& text, char32_t code) {
  char bytes[4];
  text.append(bytes, write_char(bytes, code));
}

// The size of the valid character at the start of any bytes, or 0 if there is none.
inline std::uint32_t valid_char_size(std::string_view bytes) {
  if (bytes.empty()) return 0;
  const Byte lead = Byte(bytes[0]);
  if (lead < 0x80) return 1;
  const std::uint32_t size = char_size(bytes[0]);
  if (lead < 0xC2 || lead > 0xF4 || bytes.size() < size) return 0;
  for (std::uint32_t i = 1; i < size; ++i) {
    if (!is_continuation(bytes[i])) return 0;
  }
  const char32_t code = read_char(bytes.data()).code;
  if (size == 3 && (code < 0x800 || is_surrogate(code))) return 0;
  return size == 4 && (code < 0x10000 || code > 0x10FFFF) ? 0 : size;
}

// How many leading bytes are valid UTF-8.
std::size_t valid_prefix(std::string_view bytes);
inline bool is_utf8(std::string_view bytes) { return valid_prefix(bytes) == bytes.size(); }

bool is_ascii(std::string_view bytes);

// Writes the code points of `bytes`, and returns their end; or null unless they are valid, and all below U+10000.
std::uint16_t* read_bmp(std::string_view bytes, std::uint16_t* out);

std::size_t count_chars(std::string_view text);

// Replaces every `from` (not empty), left to right.
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// A string as Python stores it: `size` code points of `width` bytes each. Width 0 is UTF-8 already.
struct Text {
  const void* data = nullptr;
  std::size_t size = 0;
  std::uint32_t width = 0;

  std::size_t max_utf8_bytes() const { return size * (width + 1); }
};

// Writes `text` (width 1, 2 or 4) as UTF-8 and returns the end. A surrogate pair is joined, and a lone
// surrogate becomes U+FFFD. `out` needs room for max_utf8_bytes() + 16.
char* write_utf8(const Text& text, char* out, bool avx2 = false);

}  // namespace vocable
