// Spaces and tabs, which part the words of a line in Kaldi text and in lines of ids.
#pragma once

#include <string_view>

namespace vocable {

constexpr bool is_blank(char byte) { return byte == ' ' || byte == '\t'; }
constexpr bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// What comes before the first blank.
constexpr std::string_view first_word(std::string_view text) {
  std::size_t size = 0;
  while (size < text.size() && !is_blank(text[size])) ++size;
  return text.substr(0, size);
}

// Takes a line off the start of `data`, and returns it without its LF.
inline std::string_view take_line(std::string_view& data) {
  const std::string_view line = data.substr(0, data.find('\n'));
  data.remove_prefix(line.size() + (line.size() < data.size()));
  return line;
}

}  // namespace vocable
