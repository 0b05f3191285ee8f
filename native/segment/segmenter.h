// A model, and what stands between its pieces and the ids: unknown text, byte fallback, a symbol table.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "segment/boundaries.h"
#include "segment/model.h"
#include "text/char_table.h"

namespace vocable {

class Segmenter {
 public:
  struct Options {
    bool compact;        // the model's pieces, and the text that it gets, have `▁` and the space exchanged
    bool cuts_at_marks;  // for a word model
  };

  // Throws FormatError or LimitError if the Spec's segmenter and its pieces contradict each other.
  Segmenter(const spec::Spec& spec, Options options);

  const Model& model() const { return *model_; }
  std::string save_tables() const;  // for Spec::tables; empty if nothing is slow to build
  Id unknown_id() const { return unknown_.id; }
  bool pieces_are_ids() const { return ids_.empty(); }
  std::string unswap(std::string_view text) const { return compact_ ? swap_space_mark(text) : std::string(text); }

  // Whether the character alone is segmented as one piece. Only known where fuses(), or not boundaries_always_hold().
  bool is_piece(char32_t code) const { return single_characters_[code]; }

  bool fuses() const { return fuses_; }  // whether a run of unknown text can come, and makes one token

  // Whether the model's boundaries hold in `text`, which they do unless unknown text would drop out of it.
  bool boundaries_hold(std::string_view text) const;
  bool boundaries_always_hold() const { return !drops_; }

  // Turns the `pieces` of `text` into tokens: known(id, begin, end), or lost(spelling, begin, end) for
  // one that gets the unknown id, or none.
  template <class Known, class Lost>
  void resolve(std::string_view text, std::span<const Piece> pieces, Known known, Lost lost) const {
    const auto emit = [&](Id piece, std::uint32_t begin, std::uint32_t end) {
      const Id id = ids_.empty() ? piece : ids_[piece];
      id != kNoId ? known(id, begin, end) : lost(unswap(model_->pieces()[piece]), begin, end);
    };
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      auto [piece, begin, end] = pieces[i];
      if (piece != kNoId) [[likely]] {
        emit(piece, begin, end);
        continue;
      }
      while (unknown_.fuse && i + 1 < pieces.size() && pieces[i + 1].id == kNoId && pieces[i + 1].begin <= end)
        end = pieces[++i].end;
      const std::string_view run = text.substr(begin, end - begin);
      const std::string spelling = unswap(run);
      if (falls_back(spelling)) {
        for (std::uint32_t at = 0, size; at < run.size(); at += size) {
          size = model_->pieces().on_bytes() ? 1 : char_size(run[at]);
          for (const char byte : unswap(run.substr(at, size)))
            emit(byte_pieces_[Byte(byte)], begin + at, begin + at + size);
        }
      } else if (const Id id = table_ ? table_->find(spelling) : kNoId; id != kNoId) {
        known(id, begin, end);
      } else {
        lost(spelling, begin, end);
      }
    }
  }

 private:
  bool falls_back(std::string_view text) const {
    return byte_fallback_ && std::ranges::all_of(text, [&](char byte) { return byte_pieces_[Byte(byte)] != kNoId; });
  }
  void find_single_characters();

  std::unique_ptr<Model> model_;
  SharedVocabulary vocabulary_;
  spec::Unknown unknown_;
  bool compact_, byte_fallback_, fuses_, drops_ = false;
  std::optional<Index> table_;
  std::vector<Id> ids_;  // by piece; empty where they are the same
  std::array<Id, 256> byte_pieces_;
  CharTable<Byte> single_characters_{false};
  std::array<bool, 256> is_byte_piece_{};  // for a model on bytes
};

}  // namespace vocable
