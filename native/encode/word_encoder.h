// Appends the ids of one word on its own: from the word cache, or else from the model.
#pragma once

#include "encode/plan.h"
#include "encode/scratch.h"

namespace vocable {

// Appends the ids of the pieces that the model left in the scratch, which are those of `text`.
inline void append_pieces(const Segmenter& segmenter, std::string_view text, Scratch& scratch, Buffer<Id>& ids) {
  segmenter.resolve(
      text, scratch.model.pieces.view(), [&](Id id, std::uint32_t, std::uint32_t) { ids.push_back(id); },
      [&](std::string_view lost, std::uint32_t, std::uint32_t) { ids.push_back(scratch.lost.add(lost)); });
}

class WordEncoder {
 public:
  WordEncoder(const Segmenter& segmenter, Scratch& scratch, Buffer<Id>& ids)
      : segmenter_(segmenter), model_(segmenter.model()), scratch_(scratch), ids_(ids) {}

  void start_span() { progress_ = {}; }

  // Appends the record's ids, if there is one and they hold for a word that ends `end` bytes into its pre-token.
  bool copy_if_valid(const WordCache::Record* record, std::size_t end) {
    if (!record || end >> record->valid_log2 != 0) return false;
    Id* const out = ids_.room(record->count);
    copy_padded(out, record->ids(), record->count * sizeof(Id));
    ids_.grow_to(out + record->count);
    return true;
  }

  // For a word that starts `begin` bytes into its pre-token. Returns how far its ids are valid.
  VOCABLE_NOINLINE ValidLog2 encode(const WordCache::Key& key, std::uint32_t begin) {
    const std::string_view word = key.word, text(word.data() - begin, begin + word.size());
    const WordCache::Record* const record = scratch_.cache.find(key);
    if (copy_if_valid(record, text.size())) return record->valid_log2;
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

}  // namespace vocable
