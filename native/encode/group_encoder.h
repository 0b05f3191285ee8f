// Appends the ids of a group of words. Those that the cache lacks are solved first, all together: short ones by the
// model, and the rest by cutting them into parts, which are a group of their own.
#pragma once

#include <bit>

#include "encode/plan.h"
#include "encode/scratch.h"

namespace vocable {

// Appends the ids of the pieces that the model left in the scratch, which are those of `text`.
inline void append_pieces(const Segmenter& segmenter, std::string_view text, Scratch& scratch, Buffer<Id>& ids) {
  segmenter.resolve(
      text, scratch.model.pieces.view(), [&](Id id, std::uint32_t, std::uint32_t) { ids.push_back(id); },
      [&](std::string_view lost, std::uint32_t, std::uint32_t) { ids.push_back(scratch.lost.add(lost)); });
}

// Appends the ids of one word on its own: from the word cache, or else from the model.
class WordEncoder {
 public:
  WordEncoder(const Segmenter& segmenter, Scratch& scratch, Buffer<Id>& ids)
      : segmenter_(segmenter), model_(segmenter.model()), scratch_(scratch), ids_(ids) {}

  void start_span() { progress_ = {}; }

  // For a word that starts `begin` bytes into its pre-token. Returns how far its ids are valid.
  VOCABLE_NOINLINE ValidLog2 encode(const WordCache::Key& key, std::uint32_t begin) {
    const std::string_view word = key.word, text(word.data() - begin, begin + word.size());
    const WordCache::Record* const record = scratch_.cache.find(key);
    if (record && text.size() >> record->valid_log2 == 0) {
      Id* const out = ids_.room(record->count);
      copy_padded(out, record->ids(), record->count * sizeof(Id));
      ids_.grow_to(out + record->count);
      return record->valid_log2;
    }
    const std::size_t first = ids_.size();
    ValidLog2 valid_log2 = kAlwaysValid;
    if (const Id id = key.is_part ? kNoId : model_.whole(word); id != kNoId) {
      *scratch_.model.pieces.resize(1) = {id, 0, std::uint32_t(word.size())};
    } else if (record) {
      valid_log2 = record->valid_log2;
    } else {
      // Segmenting a long word alone is wasted if the result is then not valid this far into the pre-token.
      const bool is_worth_it = word.size() <= WordCache::kMaxWordBytes ||
                               (begin != progress_.done && word.size() < 3 * WordCache::kMaxWordBytes);
      valid_log2 = is_worth_it ? model_.segment(word, scratch_.model) : 0;
    }
    const bool is_valid = text.size() >> valid_log2 == 0;
    if (!is_valid) model_.segment_in_place(text, begin, progress_, scratch_.model);
    append_pieces(segmenter_, word, scratch_, ids_);
    if (is_valid) scratch_.cache.insert(key, ids_.view().subspan(first), valid_log2);
    return valid_log2;
  }

 private:
  const Segmenter& segmenter_;
  const Model& model_;
  Scratch& scratch_;
  Buffer<Id>& ids_;
  Progress progress_;
};

class GroupEncoder {
 public:
  static constexpr std::uint32_t kOwnSpans = ~0u;

  GroupEncoder(const Plan& plan, Scratch& scratch, Buffer<Id>& ids)
      : paths_(plan.paths),
        segmenter_(plan.for_cached_words()),
        model_(segmenter_.model()),
        scratch_(scratch),
        ids_(ids),
        alone_(segmenter_, scratch, ids) {}

  // At most WordGroup::kMaxWords. `text` must last until they are appended.
  void start(const char* text, std::span<const Range> words) {
    text_ = text;
    done_ = 0;
    scratch_.cache.make_room();
    scratch_.cut_words.clear();
    next_cut_ = 0;
    with_vectors(paths_[kAvx2], paths_[kAvx512],
                 [&](auto vectors) { scratch_.words.locate(vectors, cache(), text, words, false); });
    if (!scratch_.words.absent().empty()) solve_words();
  }

  void start_span() { alone_.start_span(); }

  // Appends the ids of the next words, up to `end`. They are of the pre-token that starts `span_begin` bytes into the
  // text; or with kOwnSpans, each is a pre-token.
  void append(std::size_t end, std::uint32_t span_begin) {
    const WordGroup& words = scratch_.words;
    const bool own_spans = span_begin == kOwnSpans;
    const auto needed = ValidLog2(std::bit_width(own_spans ? 32 : words.range(end - 1).end - span_begin));
    with_vectors(paths_[kAvx2], [&](auto vectors) {
      for (std::size_t i = std::exchange(done_, end);; ++i) {
        i = model_.traits().is_always_valid ? words.copy_hits<false, false>(vectors, cache(), 0, i, end, ids_)
                                            : words.copy_hits<false, true>(vectors, cache(), needed, i, end, ids_);
        if (i == end) return;
        if (next_cut_ != scratch_.cut_words.size() && scratch_.cut_words[next_cut_].word == i) {
          append_parts(vectors, scratch_.cut_words[next_cut_++]);
          continue;
        }
        if (own_spans) start_span();
        alone_.encode(words.key(i), own_spans ? 0 : words.range(i).begin - span_begin);
      }
    });
  }

 private:
  static constexpr std::size_t kMaxUncutBytes = 31;

  const WordCache::View& cache() const { return scratch_.cache.view(); }

  VOCABLE_NOINLINE void solve_words() {
    WordGroup& words = scratch_.words;
    scratch_.part_ranges.clear();
    parts_done_ = first_located_ = end_located_ = 0;
    std::uint32_t short_words[WordGroup::kMaxWords];
    std::size_t count = 0;
    for (const std::uint32_t i : words.absent()) {
      const std::string_view word = words.key(i).word;
      if (model_.traits().takes_whole_spans && take_whole(i)) continue;
      if (paths_[kPartSplit] && is_better_cut(word) && segmenter_.boundaries_hold(word)) {
        cut(words.range(i));
        scratch_.cut_words.push_back({i, std::uint32_t(scratch_.part_ranges.size())});
      } else {
        short_words[count++] = i;
      }
    }
    segment_together(words, {short_words, count});
  }

  bool take_whole(std::uint32_t i) {
    const WordCache::Key key = scratch_.words.key(i);
    const Id ids[8] = {model_.whole(key.word)};
    if (ids[0] != kNoId && segmenter_.pieces_are_ids())
      scratch_.words.set_place(i, scratch_.cache.insert(key, {ids, 1}, kAlwaysValid));
    return ids[0] != kNoId;
  }

  // In the scripts with longer characters, a word falls into parts that the cache knows.
  bool is_better_cut(std::string_view word) const {
    return !paths_[kInterleave] || word.size() > kMaxUncutBytes ||
           (Block(word.data()).between(0xE0, 0xF7) & low_bits(word.size())) != 0;
  }

  // Appends the word's parts: it is cut at every safe boundary.
  void cut(Range word) {
    const Boundaries& boundaries = *model_.boundaries();
    const bool fuses = segmenter_.fuses();
    const char* const text = text_;
    Range* out = scratch_.part_ranges.room(word.end - word.begin);
    out->begin = word.begin;
    Char left = read_char(text + word.begin);
    for (std::uint32_t at = word.begin + left.size; at != word.end; at += left.size) {
      const Char right = read_char(text + at);
      bool cuts_here = boundaries.between(left.code, right.code, text + at);
      // A run of unknown text must stay in one part.
      if (fuses) cuts_here &= segmenter_.is_piece(left.code) || segmenter_.is_piece(right.code);
      out[0].end = out[1].begin = at;
      out += cuts_here;
      left = right;
    }
    out->end = word.end;
    scratch_.part_ranges.grow_to(out + 1);
  }

  template <class Vectors>
  void append_parts(Vectors vectors, CutWord word) {
    const WordGroup& parts = scratch_.parts;
    const std::size_t first_id = ids_.size(), count = word.end_part - parts_done_;
    while (parts_done_ != word.end_part) {
      if (parts_done_ == end_located_) locate_parts();
      const std::size_t end = std::min<std::size_t>(word.end_part, end_located_) - first_located_;
      std::size_t i = parts_done_ - first_located_;
      i = model_.traits().takes_whole_spans ? parts.copy_hits<true, false>(vectors, cache(), 0, i, end, ids_)
                                            : parts.copy_hits<false, false>(vectors, cache(), 0, i, end, ids_);
      if (i != end) alone_.encode(parts.key(i++), 0);
      parts_done_ = first_located_ + i;
    }
    keep(word.word, count, first_id);
  }

  // A whole pre-token may be taken at once where the same text as a part must be merged, so their keys differ then.
  VOCABLE_NOINLINE void locate_parts() {
    if (first_located_ != end_located_ && scratch_.model.interrupt) scratch_.model.interrupt->poll();
    first_located_ = end_located_;
    end_located_ = std::min(first_located_ + WordGroup::kMaxWords, scratch_.part_ranges.size());
    const std::span<const Range> ranges = scratch_.part_ranges.view().first(end_located_).subspan(first_located_);
    with_vectors(paths_[kAvx2], [&](auto vectors) {
      scratch_.parts.locate(vectors, cache(), text_, ranges, model_.traits().takes_whole_spans);
    });
    segment_together(scratch_.parts, scratch_.parts.absent());
  }

  // Many short parts are unspaced text, whose runs seldom come twice.
  VOCABLE_NOINLINE void keep(std::uint32_t word, std::size_t parts, std::size_t first_id) {
    const WordCache::Key key = scratch_.words.key(word);
    if (parts * 6 <= std::max<std::size_t>(key.word.size(), 24))
      scratch_.cache.insert(key, ids_.view().subspan(first_id), kAlwaysValid);
  }

  // Has the model segment these of the group together, and puts them in the cache.
  void segment_together(WordGroup& group, std::span<const std::uint32_t> indices) {
    for (std::size_t count; paths_[kInterleave] && !indices.empty(); indices = indices.subspan(count)) {
      count = std::min(indices.size(), PendingWord::kMaxCount);
      for (std::size_t j = 0; j < count; ++j) scratch_.pending[j] = {group.key(indices[j]).word};
      model_.segment_interleaved({scratch_.pending.data(), count}, scratch_.model);
      for (std::size_t j = 0; j < count; ++j) {
        const auto& [word, ids, valid_log2] = scratch_.pending[j];
        if (!ids.empty()) group.set_place(indices[j], scratch_.cache.insert(group.key(indices[j]), ids, valid_log2));
      }
    }
  }

  FastPaths paths_;
  const Segmenter& segmenter_;
  const Model& model_;
  Scratch& scratch_;
  Buffer<Id>& ids_;
  WordEncoder alone_;
  const char* text_ = nullptr;
  std::size_t done_ = 0, next_cut_ = 0;
  std::size_t parts_done_ = 0, first_located_ = 0, end_located_ = 0;  // among the scratch's part ranges
};

}  // namespace vocable
