#include "segment/segmenter.h"

namespace vocable {

Segmenter::Segmenter(std::unique_ptr<Model> model, SharedVocabulary vocabulary, UnknownOptions unknown, bool swapped,
                     bool by_spelling)
    : model_(std::move(model)),
      vocabulary_(std::move(vocabulary)),
      unknown_(unknown),
      swapped_(swapped),
      byte_fallback_(unknown.byte_fallback && !model_->has_byte_fallback()) {
  if (unknown_.id != kNoId) vocabulary_->check(unknown_.id, "the unknown token");
  const Vocabulary& pieces = model_->pieces();
  byte_pieces_.fill(kNoId);
  for (Id id = 0; id < pieces.size(); ++id) {
    if (pieces.kinds[id] == Kind::kByte) byte_pieces_[byte_of(pieces[id])] = id;
    if (pieces.on_bytes && pieces.kinds[id] == Kind::kNormal && pieces[id].size() == 1)
      is_piece_[Byte(pieces[id][0])] = true;
  }
  const bool every_byte_falls_back = unknown.byte_fallback && std::ranges::count(byte_pieces_, kNoId) == 0;
  const bool knows_all = every_byte_falls_back || std::ranges::count(is_piece_, false) == 0;
  fuses_ = unknown.fuse && !knows_all;
  drops_ = model_->joins_across_unknown() && !knows_all;

  // A dictionary adds the pieces that the vocabulary lacks after those that it has.
  if (by_spelling) table_.emplace(*vocabulary_, kAnyToken);
  for (Id id = 0; id < pieces.size() && (by_spelling || pieces.size() > vocabulary_->size()); ++id) {
    ids_.push_back(by_spelling ? table_->find(unswap(pieces[id])) : id < vocabulary_->size() ? id : kNoId);
  }
  if (model_->cuts() && model_->cuts()->anywhere()) find_lone_characters();
}

// Being in the vocabulary is not enough: merges may not reach a piece.
void Segmenter::find_lone_characters() {
  const Vocabulary& pieces = model_->pieces();
  Work work;
  for (Id id = 0; id < pieces.size(); ++id) {
    const std::string_view text = pieces[id];
    if (text.empty() || valid_char_size(text) != text.size()) continue;
    model_->segment(text, work);
    const Id piece = work.pieces[0].id;
    if (work.pieces.size() == 1 && piece != kNoId)
      alone_.at(read_char(text.data()).code) = ids_.empty() ? piece : ids_[piece];
  }
}

bool Segmenter::cuts_hold(std::string_view text) const {
  if (!drops_) return true;
  if (model_->pieces().on_bytes) return std::ranges::all_of(text, [&](char byte) { return is_piece_[Byte(byte)]; });
  for (std::size_t at = 0; at < text.size(); at += char_size(text[at])) {
    if (alone_[read_char(&text[at]).code] == kNoId) return false;
  }
  return true;
}

}  // namespace vocable
