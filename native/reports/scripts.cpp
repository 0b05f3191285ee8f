#include "reports/scripts.h"

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string>

namespace vocable::reports {

std::string_view Strings::operator[](std::size_t i) const {
  const auto begin = std::size_t(starts[i]), next = std::size_t(starts[i + 1]);
  if (begin > next || next > blob.size() || next - begin < gap) throw std::out_of_range("a string is outside its blob");
  return blob.substr(begin, next - begin - gap);
}

TextCounts count_text(std::string_view text, Scripts scripts) {
  TextCounts counts;
  std::vector<std::uint64_t> basic(0x10000);
  std::map<char32_t, std::uint64_t> astral;
  Byte word = Scripts::kSpace;  // the script of the word so far
  while (!text.empty()) {
    const Char c = first_char(text);
    text.remove_prefix(c.size);
    ++(c.code < basic.size() ? basic[c.code] : astral[c.code]);
    const Byte script = scripts[c.code];
    counts.words += (word == Scripts::kSpace) & (script != Scripts::kSpace);
    const Byte next = script == Scripts::kCommon ? std::max(word, script) : script;
    counts.script_words[script] += next != word;
    word = next;
  }
  counts.script_words[Scripts::kSpace] = counts.script_words[Scripts::kCommon] = 0;
  for (char32_t code = 0; code < basic.size(); ++code) {
    if (basic[code]) counts.characters.emplace_back(code, basic[code]);
  }
  counts.characters.insert(counts.characters.end(), astral.begin(), astral.end());
  return counts;
}

namespace {

// The first real script among the characters that overlap [begin, end); else kCommon, or kSpace if all are spaces.
Byte script_of(std::string_view text, std::size_t begin, std::size_t end, Scripts scripts) {
  for (int back = 0; back < 3 && begin > 0 && is_continuation(text[begin]); ++back) --begin;
  Byte found = Scripts::kSpace;
  while (begin < end && found <= Scripts::kCommon) {
    const Char c = first_char(text.substr(begin));
    found = std::max(found, scripts[c.code]);
    begin += c.size;
  }
  return found;
}

}  // namespace

ByScript count_tokens(std::span<const std::int32_t> ids, std::span<const std::int64_t> rows, const Strings& tokens,
                      Scripts scripts) {
  constexpr std::int16_t kUnseen = -1, kByContext = -2, kEmpty = -3;
  std::vector<std::int16_t> known(tokens.size(), kUnseen);
  ByScript counts{};
  std::string around;
  for (std::size_t row = 0; row + 1 < rows.size(); ++row) {
    const auto begin = std::size_t(rows[row]), end = std::size_t(rows[row + 1]);
    if (begin > end || end > ids.size()) throw std::out_of_range("a row is outside its ids");
    const auto token = [&](std::size_t at) {
      if (std::size_t(ids[at]) >= tokens.size()) throw std::out_of_range("an id is outside the vocabulary");
      return tokens[std::size_t(ids[at])];
    };
    std::uint64_t spaces = 0;  // tokens that wait for the next one's script
    for (std::size_t at = begin; at < end; ++at) {
      std::int16_t script = std::size_t(ids[at]) < known.size() ? known[std::size_t(ids[at])] : kUnseen;
      if (script == kUnseen) {
        const std::string_view bytes = token(at);
        script = bytes.empty() ? kEmpty : is_utf8(bytes) ? script_of(bytes, 0, bytes.size(), scripts) : kByContext;
        known[std::size_t(ids[at])] = script;
      }
      if (script == kByContext) {  // the rest of its characters is within three bytes on either side
        std::size_t first = at;
        while (first > begin && at - first < 3 && !token(first).empty() && is_continuation(token(first)[0])) --first;
        around.clear();
        while (first < at) around += token(first++);
        const std::size_t start = around.size(), stop = start + token(at).size();
        while (first < end && first <= at + 3 && around.size() < stop + 3) around += token(first++);
        script = script_of(around, start, stop, scripts);
      }
      if (script == Scripts::kSpace) {
        ++spaces;
        continue;
      }
      counts[script == kEmpty ? Scripts::kCommon : std::size_t(script)] += spaces + (script != kEmpty);
      spaces = 0;
    }
    counts[Scripts::kCommon] += spaces;
  }
  return counts;
}

}  // namespace vocable::reports
