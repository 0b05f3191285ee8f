#include <array>

#include "corpus/blanks.h"
#include "corpus/records.h"
#include "text/utf8.h"

namespace vocable {

namespace {

enum : Byte { kDigit = 1, kOdd = 2 };

constexpr auto kKinds = [] {
  std::array<Byte, 256> kinds{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    const bool is_joiner = std::string_view("_.:/+=@#~-").find(char(byte)) != std::string_view::npos;
    kinds[byte] = is_digit(char(byte)) ? kDigit : is_ascii_letter(byte) || is_joiner ? 0 : kOdd;
  }
  return kinds;
}();

// The ASCII half of `is_key` in corpus/kaldi.py.
bool is_plain_key(std::string_view word) {
  Byte seen = 0;
  for (const char byte : word) seen |= kKinds[Byte(byte)];
  return seen == kDigit;
}

}  // namespace

std::optional<Records> read_kaldi(std::string_view data, std::size_t header_lines) {
  Records records;
  records.texts.room(data.size());
  for (std::size_t number = 0; !data.empty(); ++number) {
    std::string_view line = take_line(data);
    if (number < header_lines || trimmed(line).empty()) continue;
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    line = trimmed(line);
    const std::string_view key = first_word(line), text = trimmed(line.substr(key.size()));
    if (key.empty()) return {};
    records.has_odd_key |= !is_plain_key(key);
    records.keys.append(key.data(), key.size());
    records.texts.append(text.data(), text.size());
    records.end_row(number);
  }
  return records;
}

}  // namespace vocable
