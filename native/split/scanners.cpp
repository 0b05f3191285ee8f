// A scanner for each known pattern, over a table of character classes. vocable.patterns has the regexes,
// and the tests hold each scanner against its own.
#include <bit>
#include <functional>

#include "errors.h"
#include "simd.h"
#include "split/split.h"
#include "unicode.h"

namespace vocable {

namespace {

using namespace unicode;
using At = const char*;

constexpr unsigned kNotOther = kLetter | kNumber | kSpace;

constexpr bool is_line_end(char32_t c) { return c == '\r' || c == '\n'; }
constexpr bool is_ascii_letter(char32_t c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

// Each pattern is a method that returns the end of the match at `at`, or `at` for none.
class Scan {
 public:
  Scan(const Classes& classes, const Flags& flags, At end) : classes_(classes), flags_(flags), end_(end) {}

  At gpt2(At at) const {
    if (const At end = contraction(at, false); end != at) return end;
    const At body = at + (*at == ' ');
    const unsigned kind = body < end_ ? class_at(body) : unsigned{kSpace};
    if (kind & kSpace) return spaces(at, false);
    return kind & kNotOther ? run(body, kind & kLetter ? kLetter : kNumber) : others(body);
  }

  template <int kDigits, bool kWholeTail>
  At llama3(At at) const {
    if (const At end = contraction(at, true); end != at) return end;
    const At body = after_opener(at, kLetter | kNumber);
    if (const At end = run(body, kLetter); end != body) return end;
    if (kWholeTail && run(at, kSpace) == end_) return end_;
    return not_letters<kDigits>(at, '\n');
  }

  At o200k(At at) const {
    const At body = after_opener(at, kLetter | kNumber);
    // A mark can open a word or be part of one, so the regex tries each form both ways.
    for (const At start : {body, at}) {
      if (const At end = ends_in_lower(start); end != start) return contraction(end, true);
    }
    if (const At end = run(body, kUpperLetter); end != body) return contraction(end, true);
    return not_letters<3>(at, '/');
  }

  At deepseek(At at) const {
    constexpr unsigned kSign = kPunctuation | kSymbol;
    if (Byte(*at) < 0x80 && class_at(at) & kSign) {
      if (const At end = run_while(at + 1, is_ascii_letter); end != at + 1) return end;
    }
    const At body = class_at(at) & kMark ? at : after_opener(at, kLetter | kSign);
    if (const At end = run(body, kLetter | kMark); end != body) return end;
    const At signs = at + (*at == ' ');
    if (const At end = run(signs, kSign); end != signs) return run_while(end, is_line_end);
    return spaces(at, true);
  }

  At three_numbers(At at) const { return numbers<3>(at); }
  At han_and_kana(At at) const {
    return run_while(at, [](char32_t c) { return (c >= 0x4E00 && c <= 0x9FA5) || (c >= 0x3040 && c <= 0x30FF); });
  }
  At whitespace(At at) const { return run(at, kSpace); }
  At python_whitespace(At at) const { return run_while(at, is_python_space); }
  At no_whitespace(At at) const { return run_while(at, std::not_fn(is_space)); }
  At no_python_whitespace(At at) const { return run_while(at, std::not_fn(is_python_space)); }
  At ascii_blank(At at) const { return at + (*at == ' ' || *at == '\t' || is_line_end(Byte(*at))); }
  At digit(At at) const { return flags_(read_char(at).code) & kNewestNumber ? at + char_size(*at) : at; }
  At punctuation(At at) const { return is_punctuation(read_char(at).code) ? at + char_size(*at) : at; }

  At space_runs(At at) const {
    const At end = run_while(at, [](char32_t c) { return c == ' '; });
    return end - at >= 2 ? end : at;
  }

  At bert(At at) const {
    const At end = run_while(at, [this](char32_t c) { return !(classes_(c) & breaks_words(c)); });
    return end != at ? end : punctuation(at);
  }

  At words(At at) const {
    const auto is_word = [this](char32_t c) { return (flags_(c) & kWord) != 0; };
    const At end = run_while(at, is_word);
    return end != at ? end : run_while(at, [&](char32_t c) { return !is_word(c) && !is_space(c); });
  }

  At brackets(At at) const {
    const char open = *at;
    if (open != '[' && open != '<' && open != '{') return at;
    const char close = char(open + 2);  // true of all three in ASCII
    At end = at + 1;
    while (end < end_ && *end != open && *end != close) ++end;
    return end < end_ && *end == close && end > at + 1 ? end + 1 : at;
  }

  // 's 't 're 've 'm 'll 'd
  At contraction(At at, bool any_case) const {
    if (end_ - at < 2 || *at != '\'') return at;
    const auto letter = [&](int i) { return at + i < end_ ? char(at[i] | (any_case ? 0x20 : 0)) : '\0'; };
    const char first = letter(1), second = letter(2);
    if (first == 's' || first == 't' || first == 'm' || first == 'd') return at + 2;
    if (((first == 'r' || first == 'v') && second == 'e') || (first == 'l' && second == 'l')) return at + 3;
    return any_case && read_char(at + 1).code == 0x17F ? at + 3 : at;  // the long s folds to s
  }

 private:
  unsigned class_at(At at) const { return classes_(read_char(at).code); }
  static unsigned breaks_words(char32_t c) { return kSpace | kPunctuation | (c < 0x80 ? kSymbol : 0); }
  bool is_punctuation(char32_t c) const { return classes_(c) & breaks_words(c) & ~kSpace; }

  template <class Test>
  At run_while(At at, Test test) const {
    for (Char c; at < end_ && test((c = read_char(at)).code);) at += c.size;
    return at;
  }
  At run(At at, unsigned kinds) const {
    return run_while(at, [&](char32_t c) { return classes_(c) & kinds; });
  }
  At others(At at) const {
    return run_while(at, [&](char32_t c) { return !(classes_(c) & kNotOther); });
  }

  template <int kMost>
  At numbers(At at) const {
    int count = 0;
    return run_while(at, [&](char32_t c) { return count++ < kMost && classes_(c) & kNumber; });
  }

  // [^\r\n...]? where `kinds` are the classes left out.
  At after_opener(At at, unsigned kinds) const {
    const Char c = read_char(at);
    return is_line_end(c.code) || classes_(c.code) & kinds ? at : at + c.size;
  }

  // \s+(?!\S)|\s+ and, with `to_line_end`, \s*[\r\n]+ before them.
  At spaces(At at, bool to_line_end) const {
    const At end = run(at, kSpace);
    for (At last = end; to_line_end && last > at; --last) {
      if (is_line_end(Byte(last[-1]))) return last;
    }
    if (end == end_ || end == at) return end;
    const At before_last = end - read_char_before(end).size;
    return before_last != at ? before_last : end;
  }

  // The tail that llama3 and o200k share: numbers, signs with the line ends (and `also`) after them, spaces.
  template <int kDigits>
  At not_letters(At at, char32_t also) const {
    if (const At end = numbers<kDigits>(at); end != at) return end;
    const At body = at + (*at == ' ');
    const At end = others(body);
    return end != body ? run_while(end, [also](char32_t c) { return is_line_end(c) || c == also; }) : spaces(at, true);
  }

  // [upper]*[lower]+, where caseless letters and marks are in both sets.
  At ends_in_lower(At at) const {
    At last_in_both = at;
    for (Char c; at < end_; at += c.size) {
      const unsigned kind = classes_((c = read_char(at)).code);
      if (kind & kLowerLetter) return run(at, kLowerLetter | kCaselessLetter | kMark);
      if (kind & (kCaselessLetter | kMark)) {
        last_in_both = at + c.size;
      } else if (!(kind & kUpperLetter)) {
        break;
      }
    }
    return last_in_both;
  }

  const Classes& classes_;
  const Flags& flags_;
  At end_;
};

// What a pattern matches of the text at large.
enum Coverage { kSome, kAll, kNoAsciiButDigits, kNoVisibleAscii };

// Passes over the ASCII that such a pattern cannot match. May return a place past `end`.
template <Coverage kCoverage>
At skip_ascii(At at, At end) {
  for (; at < end; at += 64) {
    const Block block(at);
    const std::uint64_t found =
        kCoverage == kNoVisibleAscii ? ~block.between('!', '~') : block.non_ascii() | block.between('0', '9');
    if (found != 0) return at + std::countr_zero(found);
  }
  return end;
}

template <At (Scan::*kPattern)(At) const, Coverage kCoverage = kSome>
class Scanner : public Matcher {
 public:
  bool covers() const override { return kCoverage == kAll; }

  std::size_t find(std::string_view text, std::size_t from, Buffer<Range>& matches) const override {
    const At begin = text.data(), end = begin + text.size();
    const Scan scan(classes_, flags_, end);
    Range* out = matches.room(kBatch);
    At at = begin + from;
    for (const Range* const full = out + kBatch; at < end && out < full;) {
      if (kCoverage >= kNoAsciiButDigits && Byte(*at) < 0x80 &&
          (at = std::min(skip_ascii<kCoverage>(at, end), end)) == end)
        break;
      const At stop = (scan.*kPattern)(at);
      if (stop != at) *out++ = {std::uint32_t(at - begin), std::uint32_t(stop - begin)};
      at = stop != at ? stop : at + char_size(*at);
    }
    matches.grow_to(out);
    return std::size_t(at - begin);
  }

 protected:
  const Classes& classes_ = classes();
  const Flags& flags_ = flags();
};

// The same matches as Scan::gpt2, derived from bit masks 64 bytes at a time. That spares the mispredicted
// branch at the end of each word.
class Gpt2Scanner final : public Scanner<&Scan::gpt2, kAll> {
 public:
  std::size_t find(std::string_view text, std::size_t from, Buffer<Range>& matches) const override {
    const Scan scan(classes_, flags_, text.data() + text.size());
    Range* out = matches.room(kBatch + 65);
    auto at = std::uint32_t(from);
    for (const Range* const full = out + kBatch; at < text.size() && out < full;) {
      const std::uint32_t window = at;
      bool reaches_end = false;
      for (std::uint64_t starts = later_starts(scan, text.substr(window), reaches_end); starts != 0;
           starts &= starts - 1) {
        const std::uint32_t stop = window + std::uint32_t(std::countr_zero(starts));
        *out++ = {at, stop};
        at = stop;
      }
      if (!reaches_end && at != window) continue;
      const auto stop = std::uint32_t(reaches_end ? text.size() : std::size_t(scan.gpt2(&text[at]) - text.data()));
      *out++ = {at, stop};
      at = stop;
    }
    matches.grow_to(out);
    return at;
  }

 private:
  // Where matches start in the first 64 bytes of `text`, after the one at 0, as far as those bytes settle it.
  std::uint64_t later_starts(const Scan& scan, std::string_view text, bool& reaches_end) const {
    const Block block(text.data());
    std::uint64_t known = low_bits(text.size());
    std::uint64_t letters = block.between('a', 'z', 0x20), numbers = block.between('0', '9');
    const std::uint64_t blanks = block.equal(' '), spaces = blanks | block.between('\t', '\r');
    reaches_end = text.size() <= 64;
    if (block.non_ascii() & known) {
      for (std::uint64_t leads = block.between(0xC0, 0xF7) & known; leads != 0; leads &= leads - 1) {
        const int i = std::countr_zero(leads);
        const Char c = read_char(&text[i]);
        const unsigned kind = classes_(c.code);
        if (kind & kSpace) {  // the rules below take a space to be one byte
          known = low_bits(i);
          reaches_end = false;
          break;
        }
        const std::uint64_t bytes = low_bits(c.size) << i;
        letters |= kind & kLetter ? bytes : 0;
        numbers |= kind & kNumber ? bytes : 0;
      }
    }
    const std::uint64_t solid = ~spaces & known;
    const std::uint64_t changes = (letters ^ letters << 1) | (numbers ^ numbers << 1) | (spaces ^ spaces << 1);
    std::uint64_t starts = (changes & ~(solid & blanks << 1)) | (spaces & solid >> 1) | 1;
    for (std::uint64_t quotes = block.equal('\'') & starts & known; quotes != 0; quotes &= quotes - 1) {
      const int i = std::countr_zero(quotes);
      const auto size = scan.contraction(&text[i], false) - &text[i];
      if (size != 0) starts = (starts & ~(std::uint64_t{2} << i)) | std::uint64_t{1} << i << size;
    }
    return starts & (reaches_end ? known : known >> 1) & ~std::uint64_t{1};
  }
};

// The same for the patterns that match the words between whitespace. Scan::bert also takes each sign apart.
template <At (Scan::*kPattern)(At) const>
class WordScanner final : public Scanner<kPattern> {
  static constexpr bool kParts = kPattern == &Scan::bert, kAsPython = kPattern == &Scan::no_python_whitespace;

 public:
  std::size_t find(std::string_view text, std::size_t from, Buffer<Range>& matches) const override {
    const Scan scan(this->classes_, this->flags_, text.data() + text.size());
    Range* out = matches.room(Matcher::kBatch + 65);
    auto at = std::uint32_t(from);
    for (const Range* const full = out + Matcher::kBatch; at < text.size() && out < full;) {
      auto [starts, ends, size] = edges(text.substr(at));
      for (; ends != 0; starts &= starts - 1, ends &= ends - 1)
        *out++ = {at + std::uint32_t(std::countr_zero(starts)), at + std::uint32_t(std::countr_zero(ends))};
      if (starts != 1) {
        at += starts != 0 ? std::uint32_t(std::countr_zero(starts)) : size;
        continue;
      }
      const auto stop = std::uint32_t((scan.*kPattern)(&text[at]) - text.data());  // a word that fills the window
      *out++ = {std::exchange(at, stop), stop};
    }
    matches.grow_to(out);
    return at;
  }

 private:
  struct Edges {
    std::uint64_t starts, ends;  // the last start has no end if its word may go on
    std::uint32_t size;          // of the window: whole characters, and under 64 bytes
  };

  Edges edges(std::string_view text) const {
    auto size = std::uint32_t(std::min<std::size_t>(text.size(), 63));
    while (size < text.size() && is_continuation(text[size])) --size;
    const Block block(text.data());
    const std::uint64_t known = low_bits(size);
    std::uint64_t spaces = block.between(kAsPython ? 0x1C : ' ', ' ') | block.between('\t', '\r'), around_signs = 0;
    if (kParts) {
      const std::uint64_t signs = block.between('!', '~') & ~block.between('a', 'z', 0x20) & ~block.between('0', '9');
      around_signs = signs | signs << 1;
    }
    if (block.non_ascii() & known) {
      const std::uint64_t leads =
          kParts ? block.between(0xC0, 0xF7) : block.equal(char(0xC2)) | block.between(0xE1, 0xE3);
      for (std::uint64_t left = leads & known; left != 0; left &= left - 1) {
        const int i = std::countr_zero(left);
        const Char c = read_char(&text[i]);
        const unsigned kind = this->classes_(c.code);
        spaces |= kind & kSpace ? low_bits(c.size) << i : 0;
        around_signs |= kParts && kind & kPunctuation ? (1 | std::uint64_t{1} << c.size) << i : 0;
      }
    }
    const std::uint64_t solid = ~spaces & known, settled = size == text.size() ? ~std::uint64_t{0} : known;
    return {solid & (~(solid << 1) | around_signs), solid << 1 & (~solid | around_signs) & settled, size};
  }
};

template <At (Scan::*kSpaces)(At) const, At (Scan::*kWord)(At) const>
class SpaceScanner final : public Scanner<kSpaces, kNoVisibleAscii> {
 public:
  std::shared_ptr<const Matcher> gaps() const override { return std::make_shared<WordScanner<kWord>>(); }
};

template <At (Scan::*kPattern)(At) const, Coverage kCoverage = kSome>
std::shared_ptr<const Matcher> scanner() {
  return std::make_shared<Scanner<kPattern, kCoverage>>();
}

}  // namespace

std::shared_ptr<const Matcher> make_scanner(std::string_view name) {
  if (name == "gpt2") return std::make_shared<Gpt2Scanner>();
  if (name == "llama3") return scanner<&Scan::llama3<3, false>, kAll>();
  if (name == "qwen") return scanner<&Scan::llama3<1, false>, kAll>();
  if (name == "cl100k") return scanner<&Scan::llama3<3, true>, kAll>();
  if (name == "o200k") return scanner<&Scan::o200k, kAll>();
  if (name == "deepseek") return scanner<&Scan::deepseek>();
  if (name == "three_numbers") return scanner<&Scan::three_numbers, kNoAsciiButDigits>();
  if (name == "han_and_kana") return scanner<&Scan::han_and_kana, kNoAsciiButDigits>();
  if (name == "whitespace") return std::make_shared<SpaceScanner<&Scan::whitespace, &Scan::no_whitespace>>();
  if (name == "python_whitespace")
    return std::make_shared<SpaceScanner<&Scan::python_whitespace, &Scan::no_python_whitespace>>();
  if (name == "space_runs") return scanner<&Scan::space_runs>();
  if (name == "ascii_blank") return scanner<&Scan::ascii_blank, kNoVisibleAscii>();
  if (name == "digit") return scanner<&Scan::digit, kNoAsciiButDigits>();
  if (name == "punctuation") return scanner<&Scan::punctuation>();
  if (name == "bert") return std::make_shared<WordScanner<&Scan::bert>>();
  if (name == "words") return scanner<&Scan::words>();
  if (name == "brackets") return scanner<&Scan::brackets>();
  throw FormatError("there is no scanner named " + std::string(name));
}

}  // namespace vocable
