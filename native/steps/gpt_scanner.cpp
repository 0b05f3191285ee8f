// GPT-2's split pattern and those that descend from it, matched by bit masks 64 bytes at a time. A window opens where a
// match starts, and gives the later starts that its bytes settle. What the masks do not cover is odd: the window ends
// before it, and the regex takes a match that no window settles.
#include <array>
#include <bit>

#include "base/vectors.h"
#include "steps/regex_matcher.h"
#include "steps/scanners.h"

namespace vocable {

namespace {

// What each character is to a split pattern: a letter, a number or a sign. The roles are read off the pattern's own
// automaton. A character has the role of a known one that the automaton cannot tell it from, or else it is odd.
enum Role : char { kSign, kOdd, kNumber, kLower, kUpper, kUncased, kMark };

class CharRoles {
 public:
  static constexpr std::size_t kMostBytes = 1024;

  explicit CharRoles(const Regex& regex) : regex_(regex) {
    by_class_.fill(kOdd);
    // Of those that share a class, the last counts.
    for (const auto& [code, role] : {std::pair(U'\u0660', kNumber),
                                     {U'\u00C9', kUpper},
                                     {U'\u00E9', kLower},
                                     {U'\u0301', kMark},
                                     {U'\u4E2D', kUncased},
                                     {U'\u20AC', kSign},
                                     {U'\u00A1', kSign}})
      by_class_[regex.class_of(code)] = role;
    for (char role = 0; role <= kMark; ++role) roles_.insert(roles_.end(), 64, role);
    for (char32_t code = 0x80; code < 0x800; ++code) page_of(code) = std::uint16_t(role_of(code));
    for (char32_t first = 0x800; first < 0x10000; first += 64) {
      std::array<char, 64> page;
      for (char32_t i = 0; i < 64; ++i) page[i] = role_of(first + i);
      const bool is_even = std::ranges::count(page, page[0]) == 64;
      page_of(first) = std::uint16_t(is_even ? std::size_t(page[0]) : roles_.size() / 64);
      if (!is_even) roles_.insert(roles_.end(), page.begin(), page.end());
    }
  }

  // Writes the role of each character of several bytes that starts in the first `size` of `text` to its place in `out`.
  template <class Vectors>
  void write(const char* text, std::uint32_t size, char* __restrict out) const {
    std::uint32_t leads[kMostBytes / 2 + 72], *end = leads;
    std::uint64_t any_long = 0;
    for (std::uint32_t at = 0; at < size; at += 64) {
      const typename Vectors::Block block(text + at);
      std::memset(out + at, 0, 64);
      end = Vectors::write_places(block.between(0xC0, 0xF7) & low_bits(size - at), at, end);
      any_long |= block.between(0xF0, 0xF7);
    }
    const char* const roles = roles_.data();
#pragma GCC unroll 4
    for (const std::uint32_t i : std::span(leads, end))
      out[i] = roles[std::size_t{pages_[place_of(text + i)]} * 64 + Byte(text[i + 2]) % 64];
    for (const std::uint32_t i : std::span(leads, any_long != 0 ? end : leads)) {
      if (Byte(text[i]) >= 0xF0) out[i] = role_of(read_char(text + i).code);
    }
  }

 private:
  static std::size_t place_of(const char* at) {
    return std::size_t{Byte(at[0])} * 64 + Byte(at[1]) - (0xC0 * 64 + 0x80);
  }
  std::uint16_t& page_of(char32_t code) {
    char bytes[4];
    write_char(bytes, code);
    return pages_[place_of(bytes)];
  }
  Role role_of(char32_t code) const { return by_class_[regex_.class_of(code)]; }

  const Regex& regex_;
  std::array<Role, 256> by_class_;
  std::array<std::uint16_t, 64 * 64> pages_{};  // by a character's first two bytes
  std::vector<char> roles_;                     // in pages of 64, by the third; first a page of each role alone
};

// The roles of a stretch of the text. They are written ahead of the windows, which overlap and wait for each other.
struct RolesAhead {
  std::size_t begin = 0, end = 0;
  alignas(64) char roles[CharRoles::kMostBytes + 64];
};

using Bits = std::uint64_t;

// The bit after each run of `runs` in which one of `seeds` lies. A seed in no run stays.
constexpr Bits after_runs(Bits seeds, Bits runs) { return (seeds + runs) & ~runs; }
constexpr Bits run_starts(Bits runs) { return runs & ~(runs << 1); }
constexpr Bits below_first(Bits bits) { return (bits - 1) & ~bits; }

// `seeds`, and the bits before each in its run of `runs`.
constexpr Bits spread_back(Bits seeds, Bits runs) {
  for (int shift = 1; shift < 64; shift *= 2) {
    seeds |= seeds >> shift & runs;
    runs &= runs >> shift;
  }
  return seeds;
}

// The size of 's, 't, 're, 've, 'm, 'll or 'd at the start of `text`, which is an apostrophe; or 0.
// `fold` is 0x20 to take capitals too.
std::size_t contraction_size(std::string_view text, char fold) {
  const int first = text.size() > 1 ? text[1] | fold : 0, second = text.size() > 2 ? text[2] | fold : 0;
  if (first == 's' || first == 't' || first == 'm' || first == 'd') return 2;
  return ((first == 'r' || first == 'v') && second == 'e') || (first == 'l' && second == 'l') ? 3 : 0;
}

// A mask has all the bytes of its characters, but `marks` only the first.
struct Window {
  std::string_view text;
  Bits known;  // in the text, and before anything odd
  Bits letters, numbers, spaces, blanks, line_ends, quotes;
  Bits uppers, uncased, marks;  // among the letters; marks are uncased too
  Bits ascii, tails;            // tails are the bytes of a character after its first
  Bits ascii_signs;

  Bits signs() const { return ~(letters | numbers | spaces); }
  void end_before(Bits odd) { known &= below_first(odd); }
};

template <GptPattern::Family kFamily>
class GptScanner final : public RegexMatcher {
 public:
  GptScanner(std::shared_ptr<const Regex> regex, GptPattern pattern, FastPaths paths)
      : RegexMatcher(regex), roles_(*regex), pattern_(pattern), paths_(paths) {}

  std::size_t find(std::string_view text, std::size_t from, Buffer<Range>& matches) const override {
    RolesAhead ahead;
    for (Attempts attempts;;) {
      const std::size_t stop = std::min(text.size(), from + kScanStride);
      from = with_vectors(paths_[kAvx2], paths_[kAvx512],
                          [&](auto vectors) { return scan(vectors, text, from, stop, ahead, matches); });
      if (from >= stop) return from;
      const std::size_t end = match_end(text, from, attempts);
      if (end != from) matches.push_back({std::uint32_t(from), std::uint32_t(end)});
      from = end != from ? end : from + char_size(text[from]);
      if (from == text.size() || matches.size() >= kBatch) return from;
    }
  }

 private:
  // Takes matches until one ends at `stop` or later, or until a window settles none. Returns the end of the last.
  template <class Vectors>
  std::size_t scan(Vectors, std::string_view text, std::size_t from, std::size_t stop, RolesAhead& ahead,
                   Buffer<Range>& matches) const {
    std::uint32_t cuts[kScanRoom], *end = cuts;
    auto at = *end++ = std::uint32_t(from);
    while (at < stop) {
      Window window = classify<Vectors>(text, at, ahead);
      const Bits all = starts_in(window), solid = window.known & ~window.spaces;
      // The last known character may belong to what follows, and so may the whitespace before it.
      const std::size_t seen = std::size_t(std::bit_width(solid));
      const bool reaches_end = seen == window.text.size();
      const Bits starts = all & (reaches_end ? window.known : low_bits(seen) >> 1) & ~Bits{1};
      end = Vectors::write_places(starts, at, end);
      if (reaches_end) at = *end++ = std::uint32_t(text.size());
      if (reaches_end || starts == 0) break;
      at += std::uint32_t(std::bit_width(starts) - 1);
    }
    Vectors::append_ranges(cuts, cuts + 1, std::size_t(end - cuts) - 1, matches);
    return at;
  }

  template <class Vectors>
  Window classify(std::string_view all, std::size_t at, RolesAhead& ahead) const {
    using Block = typename Vectors::Block;
    const std::string_view text(all.data() + at, all.size() - at);
    const Block block(text.data());
    Window window{};
    window.text = text;
    window.known = low_bits(text.size());
    window.letters = block.between('a', 'z', 0x20);
    window.uppers = block.between('A', 'Z');
    window.numbers = block.between('0', '9');
    window.blanks = block.equal(' ');
    window.spaces = window.blanks | block.between('\t', '\r');
    window.quotes = block.equal('\'');
    window.ascii = ~block.non_ascii();
    window.ascii_signs = block.between('!', '~') & window.signs();
    if (kFamily != GptPattern::kGpt2 && window.spaces != window.blanks) {
      window.line_ends = block.equal('\n') | block.equal('\r');
      if (kFamily == GptPattern::kCased) window.end_before(block.equal('/') & window.line_ends << 1);
    }
    if ((~window.ascii & window.known) == 0) [[likely]]
      return window;

    const Bits leads = block.between(0xC0, 0xF7) & window.known;
    window.tails = ~window.ascii & ~leads;
    if (std::min(at + 64, all.size()) > ahead.end) {
      ahead.begin = at, ahead.end = at + std::min(text.size(), CharRoles::kMostBytes);
      roles_.write<Vectors>(text.data(), std::uint32_t(ahead.end - at), ahead.roles);
      std::memset(ahead.roles + (ahead.end - at), 0, 64);
    }
    const Block roles(ahead.roles + (at - ahead.begin));
    const auto whole = [&](Bits firsts) { return firsts | (window.tails & ~((firsts << 1) + window.tails)); };
    window.letters |= whole(roles.between(kLower, kMark));
    window.numbers |= whole(roles.equal(kNumber));
    if (kFamily == GptPattern::kCased) {
      window.uppers |= whole(roles.equal(kUpper));
      window.uncased = whole(roles.between(kUncased, kMark));
      window.marks = roles.equal(kMark);
    }
    window.end_before(roles.equal(kOdd));
    return window;
  }

  Bits starts_in(Window& window) const {
    if constexpr (kFamily == GptPattern::kGpt2) {
      const auto [letters, numbers, spaces] = std::tie(window.letters, window.numbers, window.spaces);
      const Bits changes = (letters ^ letters << 1) | (numbers ^ numbers << 1) | (spaces ^ spaces << 1);
      return with_contractions(window, (changes & ~(~spaces & window.blanks << 1)) | (spaces & ~spaces >> 1) | 1, 0);
    }
    const Bits sign_starts = run_starts(window.signs()) & ~(window.blanks << 1);
    const Bits words = run_starts(window.letters) & ~((window.spaces & ~window.line_ends) << 1);
    const Bits starts = sign_starts | space_starts(window);
    if constexpr (kFamily == GptPattern::kDeepSeek) {
      window.end_before(window.numbers | (window.signs() & window.ascii & ~window.ascii_signs));
      const Bits plain = window.letters & window.ascii, led = (sign_starts & window.ascii) << 1 & plain;
      return starts | (words & ~led) | after_runs(led, plain);
    }
    // A sign that starts a match leads the word after it.
    const Bits all = starts | number_starts(window) | (words & ~after_runs(sign_starts << 1, window.tails));
    if constexpr (kFamily == GptPattern::kCased) return with_cases(window, all);
    return pattern_.has_contractions ? with_contractions(window, all, 0x20) : all;
  }

  Bits number_starts(Window& window) const {
    const Bits numbers = window.numbers;
    if (pattern_.most_digits == 1) return numbers & ~window.tails;
    Bits starts = run_starts(numbers);
    if (pattern_.most_digits != 3) return starts;
    window.end_before(numbers & ~window.ascii);
    const Bits after_two = numbers & numbers << 1 & numbers << 2;
    starts |= starts << 3 & after_two;
    for (Bits more; (more = starts << 3 & after_two & ~starts) != 0;) starts |= more;
    return starts;
  }

  // Whitespace is cut after its last line end, and before its last character.
  Bits space_starts(const Window& window) const {
    const Bits spaces = window.spaces, line_ends = window.line_ends;
    const Bits starts = run_starts(spaces) | (spaces & ~line_ends & ~spaces >> 1);
    if (line_ends == 0) return starts;
    const Bits taken = pattern_.signs_take_line_ends ? line_ends & window.signs() << 1 : 0;
    return (starts & ~taken) | after_runs(taken, line_ends) | (line_ends << 1 & ~spread_back(line_ends, spaces));
  }

  // A contraction is a match of its own.
  static Bits with_contractions(const Window& window, Bits starts, char fold) {
    for (Bits quotes = window.quotes & starts & window.known; quotes != 0; quotes &= quotes - 1) {
      const int i = std::countr_zero(quotes);
      const std::size_t size = contraction_size(window.text.substr(std::size_t(i)), fold);
      if (size != 0) starts = (starts & ~(Bits{2} << i)) | Bits{1} << i << size;
    }
    return starts;
  }

  // A capital after a small letter starts a word, and a contraction ends the word before it.
  Bits with_cases(Window& window, Bits starts) const {
    window.end_before((window.uppers & window.uncased << 1) | (window.marks & ~(window.letters << 1)));
    starts |= window.uppers & (window.letters & ~window.uppers) << 1;
    Bits quotes = pattern_.has_contractions ? window.quotes & window.letters << 1 & window.known : 0;
    for (; quotes != 0; quotes &= quotes - 1) {
      const int i = std::countr_zero(quotes);
      const std::size_t size = contraction_size(window.text.substr(std::size_t(i)), 0x20);
      if (size == 0) continue;
      const Bits next = Bits{1} << i << size;
      starts = (starts & ~(low_bits(size) << i)) | next;
      quotes &= ~next;
    }
    return starts;
  }

  CharRoles roles_;
  GptPattern pattern_;
  FastPaths paths_;
};

}  // namespace

SharedMatcher make_gpt_scanner(std::shared_ptr<const Regex> regex, GptPattern pattern, FastPaths paths) {
  switch (pattern.family) {
    case GptPattern::kGpt2: return std::make_shared<GptScanner<GptPattern::kGpt2>>(regex, pattern, paths);
    case GptPattern::kLlama: return std::make_shared<GptScanner<GptPattern::kLlama>>(regex, pattern, paths);
    case GptPattern::kCased: return std::make_shared<GptScanner<GptPattern::kCased>>(regex, pattern, paths);
    case GptPattern::kDeepSeek: break;
  }
  return std::make_shared<GptScanner<GptPattern::kDeepSeek>>(regex, pattern, paths);
}

}  // namespace vocable
