// Reads a split pattern as a list of known alternatives.
#include <initializer_list>

#include "steps/scanners.h"

namespace vocable {

namespace {

class Reader {
 public:
  explicit Reader(std::string_view pattern) : rest_(pattern) {}

  // Takes the first of these that the rest starts with.
  bool take(std::initializer_list<std::string_view> spellings) {
    for (const std::string_view spelling : spellings) {
      if (!rest_.starts_with(spelling)) continue;
      rest_.remove_prefix(spelling.size());
      return true;
    }
    return false;
  }

  bool contractions() {
    return take({"(?i:'s|'t|'re|'ve|'m|'ll|'d)", "'(?i:[sdmt]|ll|ve|re)",
                 "(?:'[sS]|'[tT]|'[rR][eE]|'[vV][eE]|'[mM]|'[lL][lL]|'[dD])"});
  }

  bool numbers(GptPattern& pattern) {
    pattern.most_digits = take({R"(|\p{N}{1,3}+|)", R"(|\p{N}{1,3}|)"}) ? 3 : take({R"(|\p{N}|)"}) ? 1 : 0;
    return pattern.most_digits != 0 || take({R"(|\p{N}+|)"});
  }

  // The regex takes the whitespace at the end of a text, so the alternatives for that make no difference.
  bool ends_with_whitespace(bool minds_lines) {
    take({R"(|\s++$)", R"(|\s+\z)"});
    return (!minds_lines || take({R"(|\s*[\r\n]+)", R"(|\s*[\r\n])"})) &&
           take({R"(|\s+(?!\S)|\s+)", R"(|\s+(?!\S)|\s)"}) && rest_.empty();
  }

 private:
  std::string_view rest_;
};

constexpr std::string_view kLead = R"([^\r\n\p{L}\p{N}]?)";

bool read_gpt2(Reader reader) {
  return reader.take({"'s|'t|'re|'ve|'m|'ll|'d", "'(?:[sdmt]|ll|ve|re)"}) &&
         reader.take({R"(| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++)", R"(| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+)"}) &&
         reader.ends_with_whitespace(false);
}

bool read_llama(Reader reader, GptPattern& pattern) {
  pattern.has_contractions = reader.contractions();
  if ((pattern.has_contractions && !reader.take({"|"})) || !reader.take({kLead})) return false;
  const bool marks_are_letters = reader.take({R"([\p{L}\p{M}]+)"});
  if (!(marks_are_letters || reader.take({R"(+\p{L}++)", R"(+\p{L}+)", R"(\p{L}+)"})) || !reader.numbers(pattern) ||
      !reader.take({marks_are_letters ? R"( ?[^\s\p{L}\p{M}\p{N}]+)" : R"( ?[^\s\p{L}\p{N}]+)"}))
    return false;
  pattern.signs_take_line_ends = reader.take({R"(+[\r\n]*+)", R"(+[\r\n]*)", R"([\r\n]*)"});
  return reader.ends_with_whitespace(true);
}

bool read_cased(Reader reader, GptPattern& pattern, std::string_view upper, std::string_view lower) {
  const auto word = [&](std::string_view uppers, std::string_view lowers) {
    return reader.take({kLead}) && reader.take({upper}) && reader.take({uppers}) && reader.take({lower}) &&
           reader.take({lowers});
  };
  const auto ending = [&] { return reader.contractions() && reader.take({"?"}); };
  if (!word("*", "+")) return false;
  pattern.has_contractions = !reader.take({"|"});
  if (pattern.has_contractions && !(ending() && reader.take({"|"}))) return false;
  return word("+", "*") && (!pattern.has_contractions || ending()) && reader.numbers(pattern) &&
         reader.take({R"( ?[^\s\p{L}\p{N}]+[\r\n/]*)"}) && reader.ends_with_whitespace(true);
}

bool read_deepseek(Reader reader) {
  return reader.take({R"([!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+)"
                      R"(| ?[\p{P}\p{S}]+[\r\n]*)"}) &&
         reader.ends_with_whitespace(true);
}

}  // namespace

std::optional<GptPattern> GptPattern::of(std::string_view given) {
  const std::string escaped = replace_all(given, "\r\n", R"(\r\n)");  // some files hold the line ends themselves
  const Reader reader(escaped);
  if (read_gpt2(reader)) return GptPattern{kGpt2};
  if (read_deepseek(reader)) return GptPattern{kDeepSeek};
  if (GptPattern pattern{kLlama}; read_llama(reader, pattern)) return pattern;
  if (GptPattern pattern{kCased};
      read_cased(reader, pattern, R"([\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}])", R"([\p{Ll}\p{Lm}\p{Lo}\p{M}])") ||
      read_cased(reader, pattern, R"((?:[^\P{L}a-z]|\p{M}))", R"((?:[^\P{L}A-Z]|\p{M}))"))
    return pattern;
  return std::nullopt;
}

}  // namespace vocable
