// The patterns of BERT and whitespace, matched by bit masks 64 bytes at a time. Each gives the matches of its regex, to
// which it leaves a word that fills the whole window.
#include "steps/scanners.h"

#include <bit>

#include "base/vectors.h"
#include "steps/regex_matcher.h"
#include "steps/steps.h"
#include "text/utf8_set.h"

namespace vocable {

namespace {

using namespace unicode;

const Utf8Set& word_characters() {
  static const Utf8Set set([&all = classes()](char32_t code) { return !(all(code) & (kSpace | kPunctuation)); });
  return set;
}

enum WordRule { kBetweenSpaces, kBetweenPythonSpaces, kPunctuationApart };

// Matches the words between whitespace, as its regex does.
template <WordRule kWords>
class WordScanner final : public RegexMatcher {
  static constexpr bool kParts = kWords == kPunctuationApart, kAsPython = kWords == kBetweenPythonSpaces;

 public:
  WordScanner(std::shared_ptr<const Regex> regex, bool avx2) : RegexMatcher(std::move(regex)), avx2_(avx2) {}

  std::size_t find(std::string_view text, std::size_t from, Buffer<Range>& matches) const override {
    const std::size_t stop = std::min(text.size(), from + kScanStride);
    from = with_vectors(avx2_, [&](auto vectors) { return scan(vectors, text, from, stop, matches); });
    if (from >= stop) return from;
    Attempts attempts;
    matches.push_back({std::uint32_t(from), std::uint32_t(match_end(text, from, attempts))});
    return matches.back().end;
  }

 private:
  // Takes words until it is past `stop`, or at a word that fills a window. Returns where that is.
  template <class Vectors>
  std::size_t scan(Vectors, std::string_view text, std::size_t from, std::size_t stop, Buffer<Range>& matches) const {
    std::uint32_t begins[kScanRoom], ends[kScanRoom];
    std::size_t count = 0;
    auto at = std::uint32_t(from);
    for (std::uint32_t done = 1; at < stop && done != 0; at += done) {
      const Edges found = edges<typename Vectors::Block>({text.data() + at, text.size() - at});
      Vectors::write_places(found.starts, at, begins + count);
      count = std::size_t(Vectors::write_places(found.ends, at, ends + count) - ends);
      const auto after_start = std::uint32_t(std::bit_width(found.starts));
      done = after_start >= std::uint32_t(std::bit_width(found.ends | 1)) ? after_start - 1 : found.size;
    }
    Vectors::append_ranges(begins, ends, count, matches);
    return at;
  }

  struct Edges {
    std::uint64_t starts, ends;  // the last start has no end if its word may go on
    std::uint32_t size;          // of the window: whole characters, and under 64 bytes
  };

  template <class Block>
  Edges edges(std::string_view text) const {
    auto size = std::uint32_t(std::min<std::size_t>(text.size(), 63));
    while (size < text.size() && is_continuation(text[size])) --size;
    const Block block(text.data());
    const std::uint64_t known = low_bits(size);
    std::uint64_t spaces = block.between(kAsPython ? 0x1C : ' ', ' ') | block.between('\t', '\r'),
                  around_punctuation = 0;
    if (kParts) {
      const std::uint64_t punctuation =
          block.between('!', '~') & ~block.between('a', 'z', 0x20) & ~block.between('0', '9');
      around_punctuation = punctuation | punctuation << 1;
    }
    if (block.non_ascii() & known) {
      const std::uint64_t leads =
          known & (kParts ? block.between(0xC0, 0xF7) : block.equal(char(0xC2)) | block.between(0xE1, 0xE3));
      for (std::uint64_t left = leads & ~in_words_.among(text.data(), leads); left != 0; left &= left - 1) {
        const int i = std::countr_zero(left);
        const Char c = read_char(&text[i]);
        const unsigned kind = classes_(c.code);
        spaces |= kind & kSpace ? low_bits(c.size) << i : 0;
        around_punctuation |= kParts && kind & kPunctuation ? (1 | std::uint64_t{1} << c.size) << i : 0;
      }
    }
    const std::uint64_t nonspace = ~spaces & known, settled = size == text.size() ? ~std::uint64_t{0} : known;
    return {nonspace & (~(nonspace << 1) | around_punctuation),
            nonspace << 1 & (~nonspace | around_punctuation) & settled, size};
  }

  const Classes& classes_ = classes();
  const Utf8Set& in_words_ = word_characters();
  bool avx2_;
};

// Whitespace, whose gaps are the words.
template <WordRule kWords>
class SpaceScanner final : public RegexMatcher {
 public:
  SpaceScanner(std::shared_ptr<const Regex> regex, bool avx2) : RegexMatcher(std::move(regex)), avx2_(avx2) {}

  SharedMatcher gaps() const override {
    return std::make_shared<WordScanner<kWords>>(
        Regex::compile(kWords == kBetweenSpaces ? R"(\S+)" : R"([^\s\x1c-\x1f]+)"), avx2_);
  }

 private:
  bool avx2_;
};

class CutBeforeSpaces final : public Step {
 public:
  explicit CutBeforeSpaces(bool avx2) : avx2_(avx2) {}

  bool cuts() const override { return true; }

  void run(const Span& span, const Next& next) const override {
    const auto size = std::uint32_t(span.text.size());
    for (std::uint32_t at = 1, begin = 0;; at += kScanStride, next.poll()) {
      const std::uint32_t stop = std::min(size, std::uint32_t(at + kScanStride));
      Buffer<Range>& ranges = next.scratch().ranges;
      begin = with_vectors(avx2_, [&](auto vectors) {
        std::uint32_t cuts[kScanRoom], *end = cuts;
        *end++ = begin;
        for (std::uint32_t i = at; i < stop; i += 64) {
          const typename decltype(vectors)::Block block(span.text.data() + i);
          end = vectors.write_places(block.equal(' ') & low_bits(stop - i), i, end);
        }
        if (stop == size) *end++ = size;
        ranges.clear();
        vectors.append_ranges(cuts, cuts + 1, std::size_t(end - cuts) - 1, ranges);
        return end[-1];
      });
      next.spans(span, ranges.view());
      if (stop == size) return;
    }
  }

  // Words that an earlier step cut at whitespace pass as they are.
  void run_each(const Span& whole, std::span<const Range> ranges, const Next& next) const override {
    const bool are_words = with_vectors(avx2_, [&](auto vectors) {
      return std::ranges::all_of(ranges, [&](Range range) {
        const typename decltype(vectors)::Block block(whole.text.data() + range.begin);
        return range.end - range.begin - 1 < 64 && (block.equal(' ') & low_bits(range.end - range.begin)) <= 1;
      });
    });
    are_words ? next.spans(whole, ranges) : Step::run_each(whole, ranges, next);
  }

 private:
  bool avx2_;
};

constexpr std::string_view kBert = R"([\p{P}!-/:-@\[-`{-~]|[^\s\p{P}!-/:-@\[-`{-~]+)", kSpaces = R"(\s+)",
                           kPythonSpaces = R"([\s\x1c-\x1f]+)";

}  // namespace

std::unique_ptr<Step> make_cut_before_spaces(bool avx2) { return std::make_unique<CutBeforeSpaces>(avx2); }

bool has_bitmask_scanner(const spec::Pattern& pattern) {
  const std::string& text = pattern.text;
  return pattern.regex && (text == kBert || text == kSpaces || text == kPythonSpaces || GptPattern::of(text));
}

SharedMatcher make_bitmask_scanner(const spec::Pattern& pattern, FastPaths paths) {
  const bool avx2 = paths[kAvx2];
  if (!has_bitmask_scanner(pattern)) return nullptr;
  if (pattern.text == kBert) return std::make_shared<WordScanner<kPunctuationApart>>(pattern.regex, avx2);
  if (pattern.text == kSpaces) return std::make_shared<SpaceScanner<kBetweenSpaces>>(pattern.regex, avx2);
  if (pattern.text == kPythonSpaces) return std::make_shared<SpaceScanner<kBetweenPythonSpaces>>(pattern.regex, avx2);
  return make_gpt_scanner(pattern.regex, *GptPattern::of(pattern.text), paths);
}

}  // namespace vocable
