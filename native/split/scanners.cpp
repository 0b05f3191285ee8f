// Matchers for the patterns in scan.h. The busiest ones work on bit masks, 64 bytes at a time.
#include <bit>

#include "errors.h"
#include "simd.h"
#include "split/scan.h"
#include "split/split.h"
#include "utf8_set.h"

namespace vocable {

namespace {

using namespace split;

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

// Those that have one of these classes, or those that have none.
template <unsigned kClasses, bool kHave>
const Utf8Set& characters() {
  static const Utf8Set set([&all = classes()](char32_t code) { return ((all(code) & kClasses) != 0) == kHave; });
  return set;
}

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
      const std::uint64_t leads = block.between(0xC0, 0xF7), tails = block.non_ascii() & ~leads;
      std::uint64_t usual = letters_.among(text.data(), leads & known);
      usual |= usual << 1 & tails;
      letters |= usual | (usual << 1 & tails);
      for (std::uint64_t others = leads & known & ~usual; others != 0; others &= others - 1) {
        const int i = std::countr_zero(others);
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

  const Utf8Set& letters_ = characters<kLetter, true>();
};

enum WordRule { kBetweenSpaces, kBetweenPythonSpaces, kWithSignsApart };

// The same for the patterns that match the words between whitespace. `kWords` says what `kPattern` matches.
template <At (Scan::*kPattern)(At) const, WordRule kWords>
class WordScanner final : public Scanner<kPattern> {
  static constexpr bool kParts = kWords == kWithSignsApart, kAsPython = kWords == kBetweenPythonSpaces;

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
          known & (kParts ? block.between(0xC0, 0xF7) : block.equal(char(0xC2)) | block.between(0xE1, 0xE3));
      for (std::uint64_t left = leads & ~in_words_.among(text.data(), leads); left != 0; left &= left - 1) {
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

  const Utf8Set& in_words_ = characters<kSpace | kPunctuation, false>();
};

template <At (Scan::*kSpaces)(At) const, class Gaps>
class SpaceScanner final : public Scanner<kSpaces, kNoVisibleAscii> {
 public:
  std::shared_ptr<const Matcher> gaps() const override { return std::make_shared<Gaps>(); }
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
  if (name == "whitespace")
    return std::make_shared<SpaceScanner<&Scan::whitespace, WordScanner<&Scan::no_whitespace, kBetweenSpaces>>>();
  if (name == "python_whitespace")
    return std::make_shared<
        SpaceScanner<&Scan::python_whitespace, WordScanner<&Scan::no_python_whitespace, kBetweenPythonSpaces>>>();
  if (name == "space_runs") return scanner<&Scan::space_runs>();
  if (name == "ascii_blank") return scanner<&Scan::ascii_blank, kNoVisibleAscii>();
  if (name == "digit") return scanner<&Scan::digit, kNoAsciiButDigits>();
  if (name == "punctuation") return scanner<&Scan::punctuation>();
  if (name == "bert") return std::make_shared<WordScanner<&Scan::bert, kWithSignsApart>>();
  if (name == "words") return scanner<&Scan::words>();
  if (name == "brackets") return scanner<&Scan::brackets>();
  throw FormatError("there is no scanner named " + std::string(name));
}

}  // namespace vocable
