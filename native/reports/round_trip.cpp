#include "reports/round_trip.h"

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace vocable::reports {
namespace {

// Drops the spaces at the start of `text`, and then `expected`. False if something else is there.
bool take(std::string_view& text, char32_t expected, Scripts scripts) {
  while (!text.empty()) {
    const Char c = first_char(text);
    text.remove_prefix(c.size);
    if (c.code == expected) return true;
    if (scripts[c.code] != Scripts::kSpace) return false;
  }
  return false;
}

bool is_blank(std::string_view text, Scripts scripts) {
  while (!text.empty()) {
    const Char c = first_char(text);
    if (scripts[c.code] != Scripts::kSpace) return false;
    text.remove_prefix(c.size);
  }
  return true;
}

Difference compare(std::string_view text, std::string_view decoded, std::span<const Rewrite* const> by_code,
                   Scripts scripts) {
  Difference worst = Difference::kSpacing;
  while (!text.empty()) {
    const Char c = first_char(text);
    text.remove_prefix(c.size);
    if (const Rewrite* rewrite = c.code < by_code.size() ? by_code[c.code] : nullptr) {
      worst = std::max(worst, rewrite->kind);
      for (std::string_view to = rewrite->to; !to.empty();) {
        const Char made = first_char(to);
        to.remove_prefix(made.size);
        if (!take(decoded, made.code, scripts)) return Difference::kOther;
      }
    } else if (scripts[c.code] != Scripts::kSpace && !take(decoded, c.code, scripts)) {
      return Difference::kOther;
    }
  }
  return is_blank(decoded, scripts) ? worst : Difference::kOther;
}

}  // namespace

std::vector<std::int64_t> decode_rows(const Decoder& decoder, std::span<const Id> ids,
                                      std::span<const std::int64_t> rows, std::string& out) {
  if (!std::all_of(ids.begin(), ids.end(), [&](Id id) { return decoder.tokens().has(id); })) {
    throw std::out_of_range("an id is outside the vocabulary");
  }
  std::vector<std::int64_t> starts{std::int64_t(out.size())};
  Buffer<char> bytes;
  for (std::size_t row = 0; row + 1 < rows.size(); ++row) {
    const auto begin = std::size_t(rows[row]), end = std::size_t(rows[row + 1]);
    if (begin > end || end > ids.size()) throw std::out_of_range("a row is outside its ids");
    DecodeStream stream(decoder, {});
    stream.push(ids.subspan(begin, end - begin), bytes, out);
    stream.finish(bytes, out);
    out += '\n';
    starts.push_back(std::int64_t(out.size()));
  }
  return starts;
}

std::string compare_texts(const Strings& texts, const Strings& decoded, std::span<const Rewrite> rewrites,
                          Scripts scripts) {
  if (texts.size() != decoded.size()) throw std::out_of_range("texts and decoded texts differ in number");
  std::vector<const Rewrite*> by_code;
  for (const Rewrite& rewrite : rewrites) {
    if (rewrite.code > 0x10FFFF) throw std::out_of_range("a rewrite is of no character");
    if (rewrite.code >= by_code.size()) by_code.resize(rewrite.code + 1);
    by_code[rewrite.code] = &rewrite;
  }
  std::string found(texts.size(), char(Difference::kNone));
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (texts[i] == decoded[i]) continue;
    Difference difference = compare(texts[i], decoded[i], by_code, scripts);
    // An added token is not normalized.
    if (difference == Difference::kOther) difference = compare(texts[i], decoded[i], {}, scripts);
    found[i] = char(difference);
  }
  return found;
}

}  // namespace vocable::reports
