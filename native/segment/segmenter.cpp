#include "segment/segmenter.h"

#include "base/errors.h"

namespace vocable {

namespace {

// The unknown token among the model's own pieces, or kNoId.
Id unknown_piece(const spec::Spec& spec) {
  if (spec.pieces == spec.vocabulary || spec.unknown.id == kNoId) return spec.unknown.id;
  for (Id id = 0; id < spec.pieces->size(); ++id) {
    if ((*spec.pieces)[id] == (*spec.vocabulary)[spec.unknown.id] && spec.pieces->kinds[id] != Kind::kGap) return id;
  }
  return kNoId;
}

std::unique_ptr<Model> make_model(const spec::Spec& spec, Segmenter::Options options) {
  SharedVocabulary pieces = options.compact ? std::make_shared<Vocabulary>(spec.pieces->swapped()) : spec.pieces;
  TableReader reader(spec.tables);
  TableReader* const stored = !spec.tables.empty() && reader.number() == options.compact ? &reader : nullptr;
  const spec::Segmenter* const kind = &spec.segmenter;
  if (const auto* bpe = std::get_if<spec::Bpe>(kind))
    return make_bpe(pieces, *bpe, {unknown_piece(spec), spec.unknown.fuse, spec.unknown.byte_fallback}, stored);
  if (const auto* unigram = std::get_if<spec::Unigram>(kind))
    return make_unigram(pieces, *unigram, unknown_piece(spec), options.compact, stored);
  if (const auto* wordpiece = std::get_if<spec::WordPiece>(kind)) return make_wordpiece(pieces, *wordpiece, stored);
  if (const auto* words = std::get_if<spec::Words>(kind)) return make_words(pieces, *words, options.cuts_at_marks);
  return make_bpe(pieces, {spec::Bpe::kNoMerges, {}, false, {}, {}}, {kNoId, false, false});
}

}  // namespace

Segmenter::Segmenter(const spec::Spec& spec, Options options)
    : model_(in_field([] { return "segmenter"; }, [&] { return make_model(spec, options); })),
      vocabulary_(spec.vocabulary),
      unknown_(spec.unknown),
      compact_(options.compact),
      byte_fallback_(unknown_.byte_fallback && !model_->traits().has_byte_fallback) {
  const Vocabulary& pieces = model_->pieces();
  byte_pieces_.fill(kNoId);
  for (Id id = 0; id < pieces.size(); ++id) {
    if (pieces.kinds[id] == Kind::kByte) byte_pieces_[byte_of(pieces[id])] = id;
    if (pieces.on_bytes() && pieces.kinds[id] == Kind::kNormal && pieces[id].size() == 1)
      is_byte_piece_[Byte(pieces[id][0])] = true;
  }
  const bool every_byte_falls_back = unknown_.byte_fallback && std::ranges::count(byte_pieces_, kNoId) == 0;
  const bool knows_all = every_byte_falls_back || std::ranges::count(is_byte_piece_, false) == 0;
  fuses_ = unknown_.fuse && !knows_all;
  drops_ = model_->traits().joins_across_unknown && !knows_all;

  // With a separate symbol table each piece is looked up by its spelling. A dictionary adds the pieces that the
  // vocabulary lacks after those that it has.
  const bool by_spelling = spec.pieces != spec.vocabulary;
  if (by_spelling) table_.emplace(*vocabulary_, kAnyToken);
  for (Id id = 0; id < pieces.size() && (by_spelling || pieces.size() > vocabulary_->size()); ++id) {
    ids_.push_back(by_spelling ? table_->find(unswap(pieces[id])) : id < vocabulary_->size() ? id : kNoId);
  }
  if ((fuses_ || drops_) && model_->boundaries() && model_->boundaries()->inside_words()) find_single_characters();
}

std::string Segmenter::save_tables() const {
  TableWriter out;
  out.number(compact_);
  const std::size_t before = out.bytes.size();
  model_->save(out);
  return out.bytes.size() == before ? "" : std::move(out.bytes);
}

// Being in the vocabulary is not enough: merges may not reach a piece.
void Segmenter::find_single_characters() {
  const Vocabulary& pieces = model_->pieces();
  ModelScratch scratch;
  for (Id id = 0; id < pieces.size(); ++id) {
    const std::string_view text = pieces[id];
    if (text.empty() || valid_char_size(text) != text.size()) continue;
    model_->segment(text, scratch);
    if (scratch.pieces.size() == 1 && scratch.pieces[0].id != kNoId)
      single_characters_.at(read_char(text.data()).code) = true;
  }
}

bool Segmenter::boundaries_hold(std::string_view text) const {
  if (!drops_) return true;
  if (model_->pieces().on_bytes())
    return std::ranges::all_of(text, [&](char byte) { return is_byte_piece_[Byte(byte)]; });
  for (std::size_t at = 0; at < text.size(); at += char_size(text[at])) {
    if (!is_piece(read_char(&text[at]).code)) return false;
  }
  return true;
}

}  // namespace vocable
