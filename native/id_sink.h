// From spans to ids, with every shortcut. Only encoder.cpp includes this.
#pragma once

#include <bit>

#include "encoder.h"
#include "simd.h"
#include "word_writer.h"

namespace vocable {

// Segments a span with no cut and no cache.
inline void segment_plainly(const Model& model, std::string_view span, Sampler* sampler, Work& work) {
  const bool samples = sampler && (sampler->strength() != 0 || !model.takes_whole_spans());
  if (samples) return model.sample(span, *sampler, work);
  if (const Id id = model.whole(span); id != kNoId) {
    *work.pieces.resize(1) = {id, 0, std::uint32_t(span.size())};
    return;
  }
  Progress progress;
  model.segment_in_place(span, 0, progress, work);
}

// The fast way. A span is cut into words, which are looked up in the cache many at a time.
class IdSink final : public Sink {
 public:
  IdSink(const Segmenter& segmenter, bool cut_at_spaces, const EncodeOptions& options, Scratch& scratch,
         Buffer<Id>& ids)
      : segmenter_(segmenter),
        model_(segmenter.model()),
        cut_at_spaces_(cut_at_spaces),
        options_(options),
        scratch_(scratch),
        ids_(ids),
        writer_(segmenter, scratch, ids) {}

  void token(Id id, const Span& matched) override {
    ids_.push_back(id != kNoId ? id : scratch_.lost.add(matched.text));
  }

  void spans(const Span& whole, std::span<const Range> ranges) override {
    if (!options_.sampler && !cut_at_spaces_) return words(whole.text.data(), ranges, false);
    for (const Range range : ranges) {
      const std::string_view span(whole.text.data() + range.begin, range.end - range.begin);
      if (options_.sampler) {
        segment_plainly(model_, span, options_.sampler, scratch_.work);
        writer_.append_pieces(span);
      } else {
        cut_into_words(span);
      }
    }
  }

 private:
  static constexpr std::size_t kStride = 4096;  // bytes between two looks at Ctrl-C

  // Words that are looked up together.
  struct Group {
    WordCache::Key keys[Ahead::kMost];
    WordCache::Entry* entries[Ahead::kMost];  // where each most likely is
  };

  static std::string_view slice(const char* text, Range range) { return {text + range.begin, range.end - range.begin}; }

  void cut_into_words(std::string_view span) {
    const Cuts& cuts = *model_.cuts();
    writer_.start_span();
    std::uint32_t begin = 0;
    for (std::size_t at = 1;;) {
      Range* const first = scratch_.words.resize(kStride + 1);
      Range* out = first;
      for (const std::size_t stop = std::min(span.size(), at + kStride); at < stop; at += 64) {
        for (std::uint64_t enders = Cuts::word_enders(Block(&span[at])) & low_bits(span.size() - at); enders != 0;
             enders &= enders - 1) {
          const auto end = std::uint32_t(at + std::countr_zero(enders));
          const bool cuts_here = cuts.ends_word(&span[end]);
          *out = {begin, end};
          out += cuts_here;
          begin = cuts_here ? end : begin;
        }
      }
      if (at >= span.size()) *out++ = {begin, std::uint32_t(span.size())};
      words(span.data(), {first, out}, true);
      if (at >= span.size()) return;
      if (options_.interrupt) options_.interrupt->poll();
    }
  }

  // With `one_span`, the ranges are the words of the span at `text`; otherwise each is a span of its own.
  // A group's entries are all asked for before any is read, so that their cache misses overlap.
  void words(const char* text, std::span<const Range> ranges, bool one_span) {
    Group group;
    for (std::size_t count; (count = std::min(ranges.size(), Ahead::kMost)) != 0; ranges = ranges.subspan(count)) {
      scratch_.cache.make_room();
      const WordCache::Homes home_of = scratch_.cache.homes();
      for (std::size_t i = 0; i < count; ++i) {
        const WordCache::Key key = WordCache::key_of(slice(text, ranges[i]), 0);
        group.keys[i] = key;
        prefetch(group.entries[i] = &home_of[key.hash()]);
      }
      const auto reach = Reach(std::bit_width(one_span ? ranges[count - 1].end : WordCache::kInlineBytes));
      bool has_looked_ahead = false;
      for (std::size_t i = 0;;) {
        Id* out = ids_.room(Ahead::kMost * 8);
        for (; i < count; ++i) {
          WordCache::Entry& entry = *group.entries[i];
          if (entry.key != group.keys[i] || entry.reach < reach || !entry.is_inline()) break;
          out = WordCache::use_inline(entry, out);
        }
        ids_.grow_to(out);
        if (i == count) break;
        if (!std::exchange(has_looked_ahead, true)) {
          look_ahead(text, ranges.first(count), group, i);
          continue;
        }
        if (!one_span) writer_.start_span();
        const std::uint32_t span_begin = one_span ? 0 : ranges[i].begin;
        writer_.write(slice(text, {span_begin, ranges[i].end}), ranges[i].begin - span_begin, group.keys[i]);
        ++i;
      }
    }
  }

  // Has the model solve the new words from `first` on together, where it gains by that, and puts them in the cache.
  void look_ahead(const char* text, std::span<const Range> ranges, Group& group, std::size_t first) {
    std::uint8_t missing[Ahead::kMost];
    std::size_t count = 0, wanted = 0;
    for (std::size_t i = first; i < ranges.size(); ++i) {
      missing[count] = std::uint8_t(i);
      count += group.entries[i]->key != group.keys[i];
    }
    const WordCache::Homes homes = scratch_.cache.homes();
    for (const std::size_t i : std::span(missing, count)) prefetch(&homes.next_door(*group.entries[i]));
    if (!model_.gains_together() || !segmenter_.pieces_are_ids()) return;
    for (const std::uint8_t i : std::span(missing, count)) {
      const std::string_view word = slice(text, ranges[i]);
      scratch_.ahead[wanted] = {word, {}};
      missing[wanted] = i;
      wanted += !WordCache::may_be_guest(*group.entries[i], group.keys[i]) & (word.size() <= WordCache::kMaxWordBytes);
    }
    if (wanted == 0) return;
    model_.segment_together({scratch_.ahead.data(), wanted}, scratch_.work);
    for (std::size_t j = 0; j < wanted; ++j) {
      const auto& [word, ids] = scratch_.ahead[j];
      if (ids.empty()) continue;
      WordCache::Entry* const entry = scratch_.cache.insert(group.keys[missing[j]], word, ids, kAnywhere);
      if (entry) group.entries[missing[j]] = entry;
    }
  }

  const Segmenter& segmenter_;
  const Model& model_;
  bool cut_at_spaces_;
  const EncodeOptions& options_;
  Scratch& scratch_;
  Buffer<Id>& ids_;
  WordWriter writer_;
};

}  // namespace vocable
