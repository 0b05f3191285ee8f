// Passes over JSON. Every byte is checked against the grammar, so what Python's `json` refuses is never taken.
#pragma once

#include <algorithm>
#include <bit>

#include "base/buffer.h"
#include "base/simd.h"
#include "corpus/blanks.h"
#include "text/utf8.h"

namespace vocable::json {

// Python has limits of its own on the first two, far above these.
constexpr int kMaxDepth = 32;
constexpr std::ptrdiff_t kMaxNumberBytes = 100;

constexpr std::string_view kEscapes = "\"\\/bfnrt", kEscaped = "\"\\/\b\f\n\r\t";

constexpr bool is_hex(char byte) { return is_digit(byte) || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'f'); }

// Each method passes over one thing, or returns false. With `lines`, none passes an LF, and the data ends with one.
// Otherwise a NUL must follow the data.
class Scanner {
 public:
  Scanner(std::string_view data, bool lines) : at_(data.data()), end_(at_ + data.size()), lines_(lines) {}

  bool is_done() const { return at_ == end_; }

  bool line_end() {
    space();
    return take('\n');
  }

  // Passes blanks, and returns where the next thing starts.
  const char* next() { return space(), at_; }

  // Calls member(name as JSON) for each, which must pass the value.
  template <class Member>
  bool object(Member member) {
    if (!mark('{')) return false;
    if (mark('}')) return true;
    do {
      const char* const start = next();
      if (!string()) return false;
      if (const std::string_view name(start, at_); !mark(':') || !member(name)) return false;
    } while (mark(','));
    return take('}');
  }

  template <class Item>
  bool array(Item item) {
    if (!mark('[')) return false;
    if (mark(']')) return true;
    do {
      if (!item()) return false;
    } while (mark(','));
    return take(']');
  }

  // Returns it as JSON, or else nothing.
  std::string_view value(int depth = 1) {
    const char* const start = next();
    const auto inner = [&](auto...) { return !value(depth + 1).empty(); };
    const bool is_valid = *at_ == '"'                     ? string()
                          : *at_ == '{'                   ? depth < kMaxDepth && object(inner)
                          : *at_ == '['                   ? depth < kMaxDepth && array(inner)
                          : *at_ == '-' || is_digit(*at_) ? number()
                                                          : word("null") || word("true") || word("false");
    return {start, is_valid ? at_ : start};
  }

  bool word(std::string_view text) {
    if (!std::string_view(at_, end_).starts_with(text)) return false;
    at_ += text.size();
    return true;
  }

 private:
  bool take(char byte) { return *at_ == byte && (++at_, true); }

  void space() {
    while (is_blank(*at_) || *at_ == '\r' || (*at_ == '\n' && !lines_)) ++at_;
  }

  bool mark(char byte) {
    space();
    return take(byte);
  }

  bool digits() {
    const char* const start = at_;
    while (is_digit(*at_)) ++at_;
    return at_ != start;
  }

  bool number() {
    const char* const start = at_;
    take('-');
    if (!take('0') && !digits()) return false;
    if (take('.') && !digits()) return false;
    if (take('e') || take('E')) {
      if (!take('+')) take('-');
      if (!digits()) return false;
    }
    return at_ - start <= kMaxNumberBytes;
  }

  bool string() {
    if (!take('"')) return false;
    for (to_special(); take('\\'); to_special()) {
      do {  // in most scripts but Latin, one escape follows another
        if (!escape()) return false;
      } while (take('\\'));
    }
    return take('"');
  }

  bool escape() {
    if (!take('u')) return kEscapes.find(*at_) != std::string_view::npos && (++at_, true);
    return is_hex(at_[0]) && is_hex(at_[1]) && is_hex(at_[2]) && is_hex(at_[3]) && (at_ += 4, true);
  }

  // Goes on to the next quote, backslash or control character.
  void to_special() {
    for (; end_ - at_ >= 64; at_ += 64) {
      const Block block(at_);
      if (const std::uint64_t found = block.equal('"') | block.equal('\\') | block.between(0, 0x1F)) {
        at_ += std::countr_zero(found);
        return;
      }
    }
    while (*at_ != '"' && *at_ != '\\' && Byte(*at_) >= 0x20) ++at_;
  }

  const char* at_;
  const char* const end_;
  const bool lines_;
};

inline char32_t read_hex(const char* at) {
  char32_t code = 0;
  for (int i = 0; i < 4; ++i) code = code << 4 | char32_t((at[i] & 0xF) + 9 * (at[i] >> 6));
  return code;
}

// Appends the text of a string that the Scanner passed. Returns false for a lone surrogate.
inline bool unescape(std::string_view json, Buffer<char>& column, bool& has_line_end) {
  std::string_view rest = json.substr(1, json.size() - 2);
  char* out = column.room(rest.size());  // no escape is shorter than what it stands for
  while (!rest.empty()) {
    if (rest[0] != '\\') {
      const std::string_view plain = rest.substr(0, rest.find('\\'));
      out = std::copy(plain.begin(), plain.end(), out);
      rest.remove_prefix(plain.size());
      continue;
    }
    const bool is_code = rest[1] == 'u';
    char32_t code = is_code ? read_hex(&rest[2]) : char32_t(kEscaped[kEscapes.find(rest[1])]);
    rest.remove_prefix(is_code ? 6 : 2);
    if (is_surrogate(code)) {
      const char32_t low = rest.starts_with("\\u") ? read_hex(&rest[2]) : 0;
      if (code >= 0xDC00 || low < 0xDC00 || low > 0xDFFF) return false;
      code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
      rest.remove_prefix(6);
    }
    has_line_end |= code == '\n';
    out = write_char(out, code);
  }
  column.grow_to(out);
  return true;
}

}  // namespace vocable::json
