// For steps that make a word of each Chinese character, as byte BPE's do: goes from the string's own code units to
// the ids by a table, which the steps fill. The runs between such characters take the steps, each on its own.
// Only encoder.cpp includes this.
#pragma once

#include "encoder.h"
#include "unicode.h"
#include "word_writer.h"

namespace vocable {

class SpacedWriter final : private Sink {
 public:
  // The steps must make a word of each character in `spaced` that has no upper case, and the model must be cut at
  // every space.
  SpacedWriter(const CharSet& spaced, const Pipeline& pipeline, const Segmenter& segmenter, Scratch& scratch,
               Buffer<Id>& ids)
      : spaced_(spaced), pipeline_(pipeline), scratch_(scratch), ids_(ids), writer_(segmenter, scratch, ids) {}

  // Appends the ids of `text`. Appends nothing, and returns false, if the text is not of this kind, or if some word's
  // margin is too thin for a text of this length.
  bool write(const Text& text) {
    const std::span<const std::uint16_t> units = units_of(text);
    const auto has_spaced = [&](std::size_t quarter) { return spaced_.contains(units[units.size() * quarter / 4]); };
    if (units.empty() || !(has_spaced(2) || has_spaced(1) || has_spaced(3))) return false;
    const std::size_t first = ids_.size();
    write_units(units.data(), units.data() + units.size());
    if ((bytes_ + kMostBytes * units.size()) >> reach_ == 0) return true;
    ids_.resize(first);
    return false;
  }

 private:
  static constexpr std::size_t kMostUnits = 4096;  // the steps look out for Ctrl-C
  static constexpr std::size_t kMostBytes = 4;     // of the word for a character in the table, with its space

  // None for a text that is long, or has characters past the first plane.
  std::span<const std::uint16_t> units_of(const Text& text) {
    if (text.size > kMostUnits) return {};
    if (text.width == 2) return {static_cast<const std::uint16_t*>(text.data), text.size};
    const std::string_view bytes(static_cast<const char*>(text.data), text.size);
    if (text.width != 0 || is_ascii(bytes)) return {};
    std::uint16_t *const units = scratch_.units.resize(text.size), *const end = read_first_plane(bytes, units);
    return {units, end ? end : units};
  }

  bool is_spaced(char32_t code) const {
    const bool is_surrogate = code >> 11 == 0xD800 >> 11;
    return spaced_.contains(code) && !is_surrogate && !(unicode::flags()(code) & unicode::kHasUpper);
  }

  void write_units(const std::uint16_t* at, const std::uint16_t* end) {
    const CharacterCache::Entry* const entries = scratch_.spaced_characters.entries();
    while (true) {
      Id* out = ids_.room(4 * std::size_t(end - at));
      Reach reach = reach_;
      // Any other character, such as a comma, is a word too if a spaced one follows it.
      const CharacterCache::Entry* entry = &entries[*at];
      for (const CharacterCache::Entry* next; at + 1 != end; ++at, entry = next) {
        next = &entries[at[1]];
        if (!(entry->is_kept & (entry->is_spaced | next->is_spaced))) break;
        out = entry->write(out);
        reach = std::min(reach, entry->reach);
      }
      if (at + 1 == end && entry->is_kept) {
        out = entry->write(out);
        reach = std::min(reach, entry->reach);
        ++at;
      }
      ids_.grow_to(out);
      reach_ = reach;
      if (at == end || (at = write_by_steps(at, end)) == end) return;
    }
  }

  // One spaced character, or the run up to the next. Returns its end.
  const std::uint16_t* write_by_steps(const std::uint16_t* at, const std::uint16_t* end) {
    CharacterCache::Entry& entry = scratch_.spaced_characters.entries()[*at];
    entry.is_spaced = is_spaced(*at);
    const std::uint16_t* stop = at + 1;
    while (!entry.is_spaced && stop != end && !is_spaced(*stop)) ++stop;
    const std::size_t first = ids_.size(), bytes_before = bytes_;
    const Reach reach_before = std::exchange(reach_, kAnywhere);
    pipeline_.run({at, std::size_t(stop - at), 2}, {}, scratch_.pipeline, *this);
    if (stop == at + 1 && bytes_ - bytes_before <= kMostBytes) entry.keep(ids_.view().subspan(first), reach_);
    reach_ = std::min(reach_, reach_before);
    return stop;
  }

  void spans(const Span& whole, std::span<const Range>) override {
    const std::string_view text = whole.text;
    for (std::size_t begin = 0, end; begin != text.size(); begin = end) {
      for (end = begin + 1; end != text.size() && text[end] != ' ';) ++end;
      const std::string_view word = text.substr(begin, end - begin);
      scratch_.cache.make_room();
      writer_.start_span();
      reach_ = std::min(reach_, writer_.write(word, 0, WordCache::key_of(word, 0)));
    }
    bytes_ += text.size();
  }
  void token(Id, const Span&) override {}  // such steps protect nothing

  const CharSet& spaced_;
  const Pipeline& pipeline_;
  Scratch& scratch_;
  Buffer<Id>& ids_;
  WordWriter writer_;
  Reach reach_ = kAnywhere;  // the least of all words so far
  std::size_t bytes_ = 0;    // that the steps made
};

}  // namespace vocable
