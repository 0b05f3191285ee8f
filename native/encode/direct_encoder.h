// The two routes from a string's own code units to ids through the CharCache, with no UTF-8 and no steps between.
// The steps fill the cache, one character at a time, so these know nothing of what the steps do.
// Each encode() appends the ids and returns true; or appends nothing and returns false, and the text takes the steps.
// Only encoder.cpp includes this.
#pragma once

#include "encode/cached_encoder.h"
#include "text/unicode.h"

namespace vocable {

// The UTF-16 code units of a short text; none if it holds a character past the Basic Multilingual Plane. A long text
// takes the steps, which look out for Ctrl-C.
inline std::span<const std::uint16_t> bmp_units(const Text& text, Buffer<std::uint16_t>& buffer) {
  constexpr std::size_t kMaxUnits = 1 << 16;
  if (text.size > kMaxUnits || text.width == 4) return {};
  if (text.width == 2) return {static_cast<const std::uint16_t*>(text.data), text.size};
  std::uint16_t* const units = buffer.resize(text.size);
  if (text.width == 1) return {units, std::copy_n(static_cast<const Byte*>(text.data), text.size, units)};
  std::uint16_t* const end = read_bmp({static_cast<const char*>(text.data), text.size}, units);
  return {units, end ? end : units};
}

// kDirectChars: each character gives its ids whatever stands beside it.
class DirectChars {
 public:
  DirectChars(const Plan& plan, const Pipeline& pipeline, Scratch& scratch, Buffer<Id>& ids)
      : plan_(plan), pipeline_(pipeline), scratch_(scratch), ids_(ids) {}

  bool encode(const Text& text) {
    const std::span<const std::uint16_t> units = bmp_units(text, scratch_.units);
    const std::uint16_t *at = units.data(), *end = at + units.size();
    while (plan_.charwise.strips && at != end && unicode::is_python_space(*at)) ++at;
    while (plan_.charwise.strips && at != end && unicode::is_python_space(end[-1])) --end;
    CharCache::Entry* const entries = scratch_.characters.entries();
    const std::size_t first = ids_.size();
    while (at != end) {
      Id* out = ids_.room(4 * std::size_t(end - at));
      for (; at != end && entries[*at].is_filled; ++at) out = entries[*at].write(out);
      ids_.grow_to(out);
      if (at != end && !learn(at, entries[*at])) break;
    }
    if (at != end) ids_.resize(first);
    return at == end && !units.empty();
  }

 private:
  bool learn(const std::uint16_t* unit, CharCache::Entry& entry) {
    if (is_surrogate(*unit) || std::ranges::count(plan_.charwise.exceptions, *unit) != 0) return false;
    const std::size_t first = ids_.size();
    PlainEncoder sink(plan_.segmenter, nullptr, scratch_, ids_);
    pipeline_.run({unit, 1, 2}, {.keeps_ends = true}, scratch_.pipeline, sink);
    entry.fill(ids_.view().subspan(first), kAlwaysValid);
    ids_.resize(first);
    return entry.is_filled;
  }

  const Plan& plan_;
  const Pipeline& pipeline_;
  Scratch& scratch_;
  Buffer<Id>& ids_;
};

// kDirectCjk: the steps make a word of each isolated character, as byte BPE's do of Chinese, and no piece crosses a
// space. The runs between such characters take the steps, each on its own.
class DirectCjk final : private Sink {
 public:
  DirectCjk(const Plan& plan, const CharSet& isolated, const Pipeline& pipeline, Scratch& scratch, Buffer<Id>& ids)
      : isolated_(isolated), pipeline_(pipeline), scratch_(scratch), ids_(ids), words_(plan.segmenter, scratch, ids) {}

  bool encode(const Text& text) {
    if (text.width == 0 && is_ascii({static_cast<const char*>(text.data), text.size})) return false;
    const std::span<const std::uint16_t> units = bmp_units(text, scratch_.units);
    const auto is_cjk = [&](std::size_t quarter) { return isolated_.contains(units[units.size() * quarter / 4]); };
    if (units.empty() || !(is_cjk(2) || is_cjk(1) || is_cjk(3))) return false;
    const std::size_t first = ids_.size();
    write_units(units.data(), units.data() + units.size());
    // Every word was segmented alone, so each must be valid as far as the normalized text can reach.
    if ((bytes_ + kMaxBytes * units.size()) >> valid_log2_ == 0) return true;
    ids_.resize(first);
    return false;
  }

 private:
  static constexpr std::size_t kMaxBytes = 4;  // of a cached character's word, with its space

  // No rule may change or drop it before it gets its spaces, and no final sigma may depend on it.
  bool is_isolated(char32_t code) const {
    using namespace unicode;
    constexpr unsigned kTouched =
        kHasUpper | kHasLower | kCased | kCaseIgnorable | kOldOther | kOldNonspacing | kOldMark;
    return isolated_.contains(code) && !is_surrogate(code) && code != 0xFFFD && !(flags()(code) & kTouched);
  }

  void write_units(const std::uint16_t* at, const std::uint16_t* end) {
    const CharCache::Entry* const entries = scratch_.characters.entries();
    static constexpr CharCache::Entry kEndOfText{{}, 0, 0, false, true};
    while (true) {
      Id* out = ids_.room(4 * std::size_t(end - at));
      ValidLog2 valid_log2 = valid_log2_;
      // What came before is isolated, so any other character, such as a comma, is a word too if the next one is.
      for (const CharCache::Entry *entry = &entries[*at], *next;; ++at, entry = next) {
        next = end - at > 1 ? &entries[at[1]] : &kEndOfText;
        if (!(entry->is_filled & (entry->is_isolated | next->is_isolated))) break;
        out = entry->write(out);
        valid_log2 = std::min(valid_log2, entry->valid_log2);
      }
      ids_.grow_to(out);
      valid_log2_ = valid_log2;
      if (at == end || (at = write_by_steps(at, end)) == end) return;
    }
  }

  // One isolated character, or the run up to the next. Returns its end.
  const std::uint16_t* write_by_steps(const std::uint16_t* at, const std::uint16_t* end) {
    CharCache::Entry& entry = scratch_.characters.entries()[*at];
    entry.is_isolated = is_isolated(*at);
    const std::uint16_t* stop = at + 1;
    while (!entry.is_isolated && stop != end && !is_isolated(*stop)) ++stop;
    // A `▁` that ends a run would be stripped as it is at the end of a text.
    if (std::find(at, stop, u'▁') != stop) {
      valid_log2_ = 0;
      return end;
    }
    const std::size_t first = ids_.size(), bytes_before = bytes_;
    const ValidLog2 valid_before = std::exchange(valid_log2_, kAlwaysValid);
    pipeline_.run({at, std::size_t(stop - at), 2}, {}, scratch_.pipeline, *this);
    if (stop == at + 1 && bytes_ - bytes_before <= kMaxBytes) entry.fill(ids_.view().subspan(first), valid_log2_);
    valid_log2_ = std::min(valid_log2_, valid_before);
    return stop;
  }

  void spans(const Span& whole, std::span<const Range>) override {
    const std::string_view text = whole.text;
    for (std::size_t begin = 0, end; begin != text.size(); begin = end) {
      for (end = begin + 1; end != text.size() && text[end] != ' ';) ++end;
      const std::string_view word = text.substr(begin, end - begin);
      scratch_.cache.make_room();
      words_.start_span();
      valid_log2_ = std::min(valid_log2_, words_.encode({word}, 0));
    }
    bytes_ += text.size();
  }
  void token(Id, const Span&) override {}  // such steps match no added token

  const CharSet& isolated_;
  const Pipeline& pipeline_;
  Scratch& scratch_;
  Buffer<Id>& ids_;
  WordEncoder words_;
  ValidLog2 valid_log2_ = kAlwaysValid;  // the least of all words so far
  std::size_t bytes_ = 0;                // that the steps made
};

}  // namespace vocable
