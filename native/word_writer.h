// Appends the ids of one word. A word that the cache lacks is cut into parts, and the model only sees what neither
// the cache nor the tables of lone characters know.
#pragma once

#include "encoder.h"

namespace vocable {

class WordWriter {
 public:
  WordWriter(const Segmenter& segmenter, Scratch& scratch, Buffer<Id>& ids)
      : segmenter_(segmenter), model_(segmenter.model()), scratch_(scratch), ids_(ids) {}

  void start_span() { progress_ = {}; }

  // The word from `begin` to the end of `text`, which is its span so far. Returns how far its ids would hold.
  Reach write(std::string_view text, std::uint32_t begin, const WordCache::Key& key) {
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

  // Those in the scratch's Work, which are the pieces of `text`.
  void append_pieces(std::string_view text) {
    segmenter_.resolve(
        text, scratch_.work.pieces.view(), [&](Id id, std::uint32_t, std::uint32_t) { ids_.push_back(id); },
        [&](std::string_view lost, std::uint32_t, std::uint32_t) { ids_.push_back(scratch_.lost.add(lost)); });
  }

 private:
  void keep(const WordCache::Key& key, std::string_view word, std::size_t first_id, Reach reach) {
    WordCache::Entry* const entry = scratch_.cache.insert(key, word, ids_.view().subspan(first_id), reach);
    if (entry) entry->count_use();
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
      const bool is_character = size == left.size && left.code < CharacterCache::kSize;
      is_character ? character({begin, size}, left.code) : cached_part({begin, size}, size != word.size());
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

  void character(std::string_view text, char32_t code) {
    CharacterCache::Entry& entry = scratch_.lone_characters.entries()[code];
    if (entry.is_kept) return ids_.grow_to(entry.write(ids_.room(4)));
    const std::size_t first = ids_.size();
    cached_part(text, false);
    entry.keep(ids_.view().subspan(first), kAnywhere);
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
  Scratch& scratch_;
  Buffer<Id>& ids_;
  Progress progress_;
};

}  // namespace vocable
