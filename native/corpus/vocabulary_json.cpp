#include "corpus/vocabulary_json.h"

#include <charconv>

#include "corpus/json_scanner.h"

namespace vocable {

namespace {

// Appends the text, if `value` is a string.
bool add_text(std::string_view value, Buffer<char>& text) {
  bool has_line_end = false;
  return value.starts_with('"') && json::unescape(value, text, has_line_end);
}

std::string_view view_of(const Buffer<char>& text) { return {text.data(), text.size()}; }

}  // namespace

bool JsonVocabulary::read(std::string_view file) {
  json::Scanner scanner(file, false);
  std::string_view vocab, listed, entries;
  int models = 0;
  // An escaped or repeated name could hide another list.
  const auto is_plain = [](std::string_view name) { return name.find('\\') == name.npos; };
  const auto in_model = [&](std::string_view name) {
    const std::string_view value = scanner.value(2);
    if (name == "\"vocab\"" && !std::exchange(vocab, value).empty()) return false;
    if (name == "\"merges\"" && !std::exchange(listed, value).empty()) return false;
    return is_plain(name) && !value.empty();
  };
  const auto at_top = [&](std::string_view name) {
    if (name == "\"model\"") return ++models == 1 && scanner.object(in_model);
    const std::string_view value = scanner.value();
    if (name == "\"added_tokens\"" && !std::exchange(entries, value).empty()) return false;
    return is_plain(name) && !value.empty();
  };
  if (!scanner.object(at_top) || vocab.empty() || !read_tokens(vocab)) return false;
  if (!listed.empty() && (listed.data() < vocab.data() || !read_merges(listed))) return false;
  const char* from = file.data();
  const auto replace = [&](std::string_view value, const char* with) {
    rest.append(std::exchange(from, value.data() + value.size()), value.data()).append(with);
  };
  if (!entries.empty() && entries.data() < vocab.data() && transpose_added(entries)) replace(entries, "[]");
  replace(vocab, "null");
  if (!listed.empty()) replace(listed, "[]");
  rest.append(from, file.data() + file.size());
  return true;
}

bool JsonVocabulary::read_tokens(std::string_view json) {
  json::Scanner scanner(json, false);
  Buffer<char> text;
  const auto entry = [&](std::string_view name) {
    char digits[16];
    text.clear();
    if (scanner.value() != std::string_view(digits, std::to_chars(digits, digits + 16, tokens.size()).ptr))
      return false;
    return add_text(name, text) && (tokens.push_back(view_of(text)), tokens.size() < kIdLimit);
  };
  if (!scanner.object(entry) || tokens.size() == 0 || !is_utf8(json)) return false;
  return !index_.emplace(tokens).has_repeats();
}

bool JsonVocabulary::transpose_added(std::string_view json) {
  json::Scanner scanner(json, false);
  std::vector<std::pair<std::string_view, std::string>> columns;
  std::size_t rows = 0, field = 0;
  const auto member = [&](std::string_view name) {
    if (rows == 0) columns.emplace_back(name, "");
    const std::string_view value = scanner.value();
    if (field == columns.size() || columns[field].first != name || value[0] == '[' || value[0] == '{') return false;
    columns[field++].second.append(rows == 0 ? ":[" : ",").append(value);
    return true;
  };
  const auto entry = [&] { return field = 0, scanner.object(member) && field == columns.size() && ++rows; };
  if (!scanner.array(entry) || columns.empty()) return false;
  for (const auto& [name, values] : columns) added.append(added.empty() ? "{" : ",").append(name).append(values) += ']';
  added += '}';
  return true;
}

bool JsonVocabulary::read_merges(std::string_view json) {
  json::Scanner scanner(json, false);
  Buffer<char> text;
  const auto merge = [&] {
    std::size_t parts = 0, cut = 0;
    text.clear();
    if (*scanner.next() == '[') {
      const auto part = [&] { return cut = text.size(), ++parts, add_text(scanner.value(), text); };
      if (!scanner.array(part) || parts != 2) return false;
    } else {
      if (!add_text(scanner.value(), text) || std::ranges::count(text, ' ') != 1) return false;
      if (view_of(text).starts_with("#version")) return false;
      cut = view_of(text).find(' ');
      text.grow_to(std::remove(text.begin(), text.end(), ' '));
    }
    const std::string_view both = view_of(text);
    for (const std::string_view token : {both.substr(0, cut), both.substr(cut), both}) {
      if (merges.emplace_back(find(token)) == kNoId) return false;
    }
    return true;
  };
  if (!scanner.array(merge)) return false;
  // A pair is told by its joined and its left token. Most files list them in this order already.
  std::vector<std::uint64_t> pairs;
  for (std::size_t i = 0; i < merges.size(); i += 3) pairs.push_back(std::uint64_t(merges[i + 2]) << 32 | merges[i]);
  if (!std::ranges::is_sorted(pairs)) std::ranges::sort(pairs);
  return std::ranges::adjacent_find(pairs) == pairs.end();
}

}  // namespace vocable
