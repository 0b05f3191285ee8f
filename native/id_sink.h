// From spans to ids, with every shortcut. Only encoder.cpp includes this.
#pragma once

#include <bit>

#include "encoder.h"
#include "simd.h"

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

// The fast way. A span is cut into words, and a word that the cache lacks into parts; the model only sees
// what neither the cache nor the table of lone characters knows.
class IdSink final : public Sink {
 public:
  IdSink(const Segmenter& segmenter, bool cut_at_spaces, const EncodeOptions& options, Scratch& scratch,
         Buffer<Id>& ids)
      : segmenter_(segmenter),
        model_(segmenter.model()),
        cut_at_spaces_(cut_at_spaces),
        options_(options),
        scratch_(scratch),
        ids_(ids) {}

  void token(Id id, const Span& matched) override {
    ids_.push_back(id != kNoId ? id : scratch_.lost.add(matched.text));
  }

  void spans(const Span& whole, std::span<const Range> ranges) override {
    if (!options_.sampler && !cut_at_spaces_) return words(whole.text.data(), ranges, false);
    for (const Range range : ranges) {
      const std::string_view span(whole.text.data() + range.begin, range.end - range.begin);
      if (options_.sampler) {
        segment_plainly(model_, span, options_.sampler, scratch_.work);
        append_pieces(span);
      } else if (span.size() <= kStride && mostly_syllables(span)) {
        cut_into_syllables(span);
      } else {
        cut_into_words(span);
      }
    }
  }

 private:
  static constexpr std::size_t kStride = 4096;  // bytes between two looks at Ctrl-C
  static constexpr std::size_t kSpaced = 1 + Syllables::kBytes;

  // Words that are looked up together.
  struct Group {
    std::span<const Range> ranges;
    WordCache::Key keys[Ahead::kMost];
    WordCache::Entry* entries[Ahead::kMost];  // where each most likely is
  };

  static std::string_view slice(const char* text, Range range) { return {text + range.begin, range.end - range.begin}; }

  void keep(const WordCache::Key& key, std::string_view word, std::size_t first_id, Reach reach) {
    if (WordCache::Entry* const entry = scratch_.cache.insert(key, word, ids_.view().subspan(first_id), reach))
      entry->uses = 1;
  }

  void append_pieces(std::string_view text) {
    segmenter_.resolve(
        text, scratch_.work.pieces.view(), [&](Id id, std::uint32_t, std::uint32_t) { ids_.push_back(id); },
        [&](std::string_view lost, std::uint32_t, std::uint32_t) { ids_.push_back(scratch_.lost.add(lost)); });
  }

  // A guess from the middle. Either answer gives the same ids.
  static bool mostly_syllables(std::string_view span) {
    const Block block(&span[span.size() > 64 ? span.size() / 2 - 32 : 0]);
    const std::uint64_t spaces = block.equal(' ') & low_bits(span.size());
    const std::uint64_t syllables = spaces & block.non_ascii() >> 1 & spaces >> kSpaced;
    return (syllables & syllables >> kSpaced & syllables >> 2 * kSpaced) != 0;
  }

  // As cut_into_words(), but a word at a time, since nearly all are a space and a syllable.
  void cut_into_syllables(std::string_view span) {
    const Cuts& cuts = *model_.cuts();
    const Syllables::Entries entries = scratch_.spaced_syllables.entries();
    progress_ = {};
    for (std::size_t begin = 0, end; begin != span.size(); begin = end) {
      Id* out = ids_.room(span.size());
      if (span[begin] == ' ') {
        for (; (end = begin + kSpaced) <= span.size() && (span.data()[end] == ' ') | (end == span.size());
             begin = end) {
          const Syllables::Entry& entry = entries[&span[begin + 1]];
          if (!entry.is_for(&span[begin + 1]) || end >> entry.reach != 0) break;
          out = entry.write(out);
        }
      }
      ids_.grow_to(out);
      if (begin == span.size()) return;
      for (end = begin + 1; end < span.size() && !(span[end] == ' ' && cuts.ends_word(&span[end]));) ++end;
      const std::string_view text = span.substr(begin, end - begin);
      const std::size_t first = ids_.size();
      scratch_.cache.make_room();
      const Reach reach = word(span.substr(0, end), std::uint32_t(begin), WordCache::key_of(text, 0));
      // Only a word that has been cut from a space after it is sure to be cut from the next.
      if (text.size() == kSpaced && text[0] == ' ' && char_size(text[1]) == Syllables::kBytes && end != span.size() &&
          end >> reach == 0)
        entries[&text[1]].keep(&text[1], ids_.view().subspan(first), reach);
    }
  }

  void cut_into_words(std::string_view span) {
    const Cuts& cuts = *model_.cuts();
    progress_ = {};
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
    for (; !ranges.empty(); ranges = ranges.subspan(group.ranges.size())) {
      group.ranges = ranges.first(std::min(ranges.size(), Ahead::kMost));
      const std::size_t count = group.ranges.size();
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
          look_ahead(text, group, i);
          continue;
        }
        if (!one_span) progress_ = {};
        const std::uint32_t span_begin = one_span ? 0 : ranges[i].begin;
        word(slice(text, {span_begin, ranges[i].end}), ranges[i].begin - span_begin, group.keys[i]);
        ++i;
      }
    }
  }

  // For the words from `first` on that are not at home: finds them next door, or has the model solve them together.
  void look_ahead(const char* text, Group& group, std::size_t first) {
    std::uint8_t missing[Ahead::kMost];
    std::size_t count = 0, wanted = 0;
    for (std::size_t i = first; i < group.ranges.size(); ++i) {
      missing[count] = std::uint8_t(i);
      count += group.entries[i]->key != group.keys[i];
    }
    const WordCache::Homes homes = scratch_.cache.homes();
    for (const std::size_t i : std::span(missing, count)) prefetch(&homes.next_door(*group.entries[i]));
    if (!model_.gains_together() || !segmenter_.pieces_are_ids()) return;
    for (const std::uint8_t i : std::span(missing, count)) {
      const std::string_view word = slice(text, group.ranges[i]);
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

  // The word from `begin` to the end of `text`, which is its span so far. Returns how far its ids would hold.
  Reach word(std::string_view text, std::uint32_t begin, const WordCache::Key& key) {
    const std::string_view word = text.substr(begin);
    const bool fits = word.size() <= WordCache::kMaxWordBytes;
    WordCache::Entry* const entry = fits ? scratch_.cache.find(key, word) : nullptr;
    if (entry && text.size() >> entry->reach == 0) {
      scratch_.cache.append(*entry, ids_);
      return entry->reach;
    }
    const std::size_t first = ids_.size();
    Reach reach = kAnywhere;
    bool worth_keeping = fits && !entry;
    if (const Id id = model_.whole(word); id != kNoId) {
      *scratch_.work.pieces.resize(1) = {id, 0, std::uint32_t(word.size())};
      append_pieces(word);
    } else if (model_.cuts() && model_.cuts()->anywhere() && segmenter_.cuts_hold(word)) {
      // Many short parts are unspaced text, whose runs seldom come twice.
      worth_keeping &= cut_into_parts(word) * 6 <= std::max<std::size_t>(word.size(), 24);
    } else {
      // Solving a long word alone is wasted if its margin then turns out too thin.
      reach = fits || (begin != progress_.done && word.size() < 4 * WordCache::kMaxWordBytes)
                  ? model_.segment(word, scratch_.work)
                  : 0;
      if (text.size() >> reach != 0) {
        model_.segment_in_place(text, begin, progress_, scratch_.work);
        worth_keeping = false;
      }
      append_pieces(word);
    }
    if (worth_keeping) keep(key, word, first, reach);
    return reach;
  }

  // Returns how many there were.
  std::size_t cut_into_parts(std::string_view word) {
    const Cuts& cuts = *model_.cuts();
    const bool fuses = segmenter_.fuses();
    const char *begin = word.data(), *const end = begin + word.size();
    Char left = read_char(begin);
    Id left_id = segmenter_.alone(left.code);
    Id* out = ids_.room(word.size());
    const auto part = [&](const char* stop) {
      const auto size = std::size_t(stop - begin);
      if (size == left.size && left_id != kNoId) {
        *out++ = left_id;
        return;
      }
      ids_.grow_to(out);
      size == left.size&& size == Syllables::kBytes ? syllable({begin, size})
                                                    : cached_part({begin, size}, size != word.size());
      out = ids_.room(std::size_t(end - stop));
    };
    std::size_t count = 1;
    for (const char* at = begin + left.size; at != end;) {
      const Char right = read_char(at);
      const Id right_id = segmenter_.alone(right.code);
      // A run of unknown text must stay in one piece.
      if (cuts.between(left.code, right.code, at) && !(fuses && left_id == kNoId && right_id == kNoId)) {
        part(at);
        begin = at;
        scratch_.work.poll_at(++count);
      }
      left = right;
      left_id = right_id;
      at += right.size;
    }
    part(end);
    ids_.grow_to(out);
    return count;
  }

  void syllable(std::string_view text) {
    Syllables::Entry& entry = scratch_.syllables.entries()[text.data()];
    if (entry.is_for(text.data())) return ids_.grow_to(entry.write(ids_.room(4)));
    const std::size_t first = ids_.size();
    cached_part(text, false);
    entry.keep(text.data(), ids_.view().subspan(first), kAnywhere);
  }

  void cached_part(std::string_view text, bool use_cache) {
    // A whole span may be taken at once where the same text as a part must be merged.
    const WordCache::Key key = use_cache ? WordCache::key_of(text, model_.takes_whole_spans()) : WordCache::Key{};
    WordCache::Entry* const entry = use_cache ? scratch_.cache.find(key, text) : nullptr;
    if (entry) return scratch_.cache.append(*entry, ids_);
    const std::size_t first = ids_.size();
    model_.segment(text, scratch_.work);
    append_pieces(text);
    if (use_cache) keep(key, text, first, kAnywhere);
  }

  const Segmenter& segmenter_;
  const Model& model_;
  bool cut_at_spaces_;
  const EncodeOptions& options_;
  Scratch& scratch_;
  Buffer<Id>& ids_;
  Progress progress_;
};

}  // namespace vocable
