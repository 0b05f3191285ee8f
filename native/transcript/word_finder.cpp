#include "transcript/word_finder.h"

#include <cstdio>

#include "text/unicode.h"

namespace vocable::transcript {

namespace {

using unicode::is_python_space;

bool is_among(char32_t code, std::u32string_view codes) { return codes.find(code) != codes.npos; }

bool is_cjk(char32_t code) {
  static const CharSet cjk(unspaced_scripts()[kChineseAndJapanese]);
  return code >= 0x2E80 && cjk.contains(code);
}

// Accents, kana voicing marks and variation selectors stay with the character before them.
bool is_attached(char32_t c) {
  return (c >= 0x300 && c <= 0x36F) || c == 0x3099 || c == 0x309A || (c >= 0xFE00 && c <= 0xFE0F) || c == 0xFF9E ||
         c == 0xFF9F || (c >= 0xE0100 && c <= 0xE01EF);
}

// The bytes at the start of `broken` that are one unfinished character, or else one.
std::size_t unfinished_size(std::string_view broken) {
  std::size_t size = 1;
  for (; size < std::min<std::size_t>(broken.size(), 3); ++size) {
    const std::string start(broken.substr(0, size + 1));
    if (std::max(valid_char_size(start + "\x80\x80"), valid_char_size(start + "\xBF\xBF")) <= size + 1) break;
  }
  return size;
}

// FunASR joins letters that stand alone, as capitals, and digits.
void join_spelled_out(std::u32string& text, std::vector<bool>& is_dropped) {
  enum { kOther, kLetter, kDigits } before = kOther;
  const auto is_graphic = [&](std::size_t at) { return at < text.size() && text[at] > ' ' && text[at] <= '~'; };
  for (std::size_t at = 0, end = 0, last_end = 0; at < text.size(); at = end + 1) {
    for (end = at; is_graphic(end);) ++end;
    if (end == at) continue;
    const bool are_digits = text.find_first_not_of(U"0123456789", at) >= end;
    const auto kind = are_digits ? kDigits : end == at + 1 && is_ascii_letter(text[at]) ? kLetter : kOther;
    if (kind != kOther && kind == before && at == last_end + 1 && text[last_end] == ' ') {
      is_dropped[last_end] = true;
      if (kind == kLetter) text[at] &= ~0x20u, text[at - 2] &= ~0x20u;
    }
    before = kind, last_end = end;
  }
}

// With Neumaier's compensation, so that equal scores have that mean.
double mean_of(std::span<const double> scores) {
  double sum = 0, lost = 0;
  for (const double score : scores) {
    const double share = score / double(scores.size()), next = sum + share;
    lost += std::abs(sum) >= std::abs(share) ? sum - next + share : share - next + sum;
    sum = next;
  }
  return sum + lost;
}

}  // namespace

bool is_silent(char32_t code) {
  static const CharSet silent = [] {
    CodeRanges ranges{{'`', '`'}, {U'´', U'´'}};
    for (const char* category : {"P", "Z", "Cc", "Cf"})
      std::ranges::copy(unicode::in_category(category), std::back_inserter(ranges));
    return CharSet(ranges);
  }();
  return silent.contains(code) && !is_among(code, U"%‰&#@§٪％＆＃＠");  // which are read out
}

std::string to_utf8(std::u32string_view text) {
  std::string bytes;
  for (const char32_t code : text) append_char(bytes, code);
  return bytes;
}

void find_runs(const Decoder& decoder, std::u32string_view text, std::size_t at, bool cjk_words,
               std::vector<Span>& runs) {
  const auto stands_alone = [&](char32_t code) { return is_cjk(code) || decoder.is_unspaced(code); };
  const auto is_in_cjk_word = [](char32_t code) {
    return (is_cjk(code) || is_attached(code)) && !is_among(code, U"、。，！？；：");
  };
  while (at < text.size()) {
    const std::size_t start = at++;
    const auto take_while = [&](auto test) {
      while (at < text.size() && test(text[at])) ++at;
      runs.emplace_back(start, at);
    };
    if (is_python_space(text[start])) continue;
    if (cjk_words && is_cjk(text[start]) && is_in_cjk_word(text[start])) {
      take_while(is_in_cjk_word);
    } else if (stands_alone(text[start])) {
      take_while(is_attached);
    } else {
      take_while([&](char32_t code) { return !is_python_space(code) && !stands_alone(code); });
    }
  }
}

WordFinder::WordFinder(const Decoder& decoder, const Read& read, std::optional<Errors> errors, bool cjk_words)
    : decoder_(decoder), read_(read) {
  decode_characters(errors);
  spaced_text = text;
  make_natural();
  std::vector<std::size_t> ends{text.size()};
  for (const std::size_t cut : read.cuts)
    ends.push_back(std::size_t(std::ranges::lower_bound(first, cut) - first.begin()));
  std::ranges::sort(ends);
  for (std::size_t begin = 0; const std::size_t end : ends)
    find_runs(decoder, std::u32string_view(text).substr(0, end), std::exchange(begin, end), cjk_words, runs);
}

void WordFinder::decode_characters(std::optional<Errors> errors) {
  using Broken = spec::Decoder::Broken;
  std::string bytes;
  std::vector<std::size_t> owners;
  for (const std::string& part : read_.parts) bytes += part;
  owners.resize(bytes.size());
  for (std::size_t token = 0, at = 0; token < read_.parts.size(); ++token) {
    for (std::size_t i = 0; i < read_.parts[token].size(); ++i) owners[at++] = token;
  }
  text.reserve(bytes.size()), first.reserve(bytes.size()), last.reserve(bytes.size());
  const Broken own = decoder_.rules().broken;
  for (std::size_t at = 0, size; at < bytes.size(); at += size) {
    const std::string_view rest = std::string_view(bytes).substr(at);
    if ((size = valid_char_size(rest)) != 0) {
      text += read_char(rest.data()).code;
    } else {
      size = (errors ? errors == Errors::kReplace : own == Broken::kReplace) ? unfinished_size(rest) : 1;
      broken_bytes += size;
      char escaped[8];
      std::snprintf(escaped, sizeof escaped, "\\x%02x", Byte(rest[0]));
      if (errors == Errors::kStrict)
        throw BrokenTextError(std::string("the ids hold the byte b'") + escaped + "', which is not UTF-8 there");
      if (errors == Errors::kBackslashReplace) {
        text.append(escaped, escaped + 4);
      } else if (errors ? errors != Errors::kIgnore : own != Broken::kIgnore) {
        text += U'\uFFFD';
      }
    }
    while (first.size() < text.size()) first.push_back(owners[at]), last.push_back(owners[at + size - 1]);
  }
}

void WordFinder::make_natural() {
  const bool is_funasr = decoder_.rules().funasr;
  const auto is_unspaced = [&](char32_t code) { return decoder_.is_unspaced(code) || (is_funasr && is_cjk(code)); };
  std::vector<bool> is_dropped(text.size());
  for (std::size_t at = 0, end; at < text.size(); at = end + 1) {
    for (end = at; end < text.size() && is_python_space(text[end]);) ++end;
    if (end == at) continue;
    if (at == 0 || end == text.size() ||
        (is_unspaced(text[at - 1]) && is_unspaced(text[end]) && text.find_first_not_of(U' ', at) == end))
      std::fill_n(is_dropped.begin() + std::ptrdiff_t(at), end - at, true);
    if (end < text.size() && decoder_.attaches(text[end])) is_dropped[end - 1] = true;
  }
  if (is_funasr) join_spelled_out(text, is_dropped);
  std::size_t size = 0;
  for (std::size_t at = 0; at < text.size(); size += !is_dropped[at++])
    text[size] = text[at], first[size] = first[at], last[size] = last[at];
  text.resize(size), first.resize(size), last.resize(size);
}

std::vector<Word> WordFinder::words(std::span<const Span> spans, const Timing& timing, const Times& scores,
                                    double earliest) const {
  std::vector<Word> made;
  made.reserve(spans.size());
  const auto& parts = read_.parts;
  std::size_t next = 0;  // the token after the last one of the word before
  for (std::size_t i = 0; i < spans.size(); ++i) {
    auto [at, stop] = spans[i];
    Word& word = made.emplace_back(Word{spans[i]});
    const std::size_t closing = last[stop - 1];
    if (!scores.empty()) word.confidence = mean_of(std::span(scores).first(closing + 1).subspan(first[at]));
    if (timing.starts.empty()) continue;
    while (at < stop && is_silent(text[at])) ++at;
    while (at < stop && is_silent(text[stop - 1])) --stop;
    if (at == stop) std::tie(at, stop) = spans[i];
    const std::size_t head = first[at], tail = last[stop - 1];
    const bool follows_mark = decoder_.marks_open_words() && head > next && parts[head - 1] == " " &&
                              !parts[head].starts_with(' ') && is_lone_mark(decoder_, read_.ids[head - 1]);
    const double own = head + 1 == next ? interpolate(timing, head, at) : timing.starts[head - follows_mark];
    word.start = earliest = std::max(earliest, own);
    word.last_start = std::max(earliest, tail + 1 == next ? own : timing.starts[tail]);
    const bool is_shared = i + 1 < spans.size() && first[spans[i + 1].first] == tail;
    word.end = std::max(word.last_start, is_shared ? interpolate(timing, tail, stop) : timing.ends[tail]);
    next = closing + 1;
  }
  return made;
}

// When `token` reaches text[at]. Its time is shared by its characters, the spoken ones if there are any.
double WordFinder::interpolate(const Timing& timing, std::size_t token, std::size_t at) const {
  double all[2] = {}, spoken[2] = {};
  for (auto i = std::size_t(std::ranges::lower_bound(last, token) - last.begin()); i < text.size() && first[i] <= token;
       ++i) {
    all[i >= at] += !is_python_space(text[i]);
    spoken[i >= at] += !is_silent(text[i]);
  }
  const double* const sides = spoken[0] + spoken[1] != 0 ? spoken : all;
  return round_seconds(timing.starts[token] +
                       (timing.ends[token] - timing.starts[token]) * sides[0] / (sides[0] + sides[1]));
}

}  // namespace vocable::transcript
