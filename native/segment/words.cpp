// Whole words, and words that a dictionary spells in pieces.
#include <algorithm>
#include <unordered_map>

#include "base/errors.h"
#include "segment/model.h"
#include "text/char_table.h"

namespace vocable {

namespace {

class Words final : public Model {
 public:
  Words(SharedVocabulary vocabulary, const spec::Words& dictionary, bool cuts_at_marks)
      : vocabulary_(std::move(vocabulary)),
        index_(*vocabulary_, {Kind::kNormal, Kind::kUserDefined}),
        words_(dictionary.words),
        word_index_(words_),
        cuts_at_marks_(cuts_at_marks) {
    if (!dictionary.spell_out.empty()) spell_out_.emplace(dictionary.spell_out);
    const Column& spellings = dictionary.pieces;
    if (words_.size() != spellings.size()) throw FormatError("the dictionary's columns differ in length");
    std::unordered_map<std::string_view, Id> extra_ids;
    for (Id word = 0; word < words_.size(); ++word) {
      const std::string_view spelling = spellings[word];
      if (!is_utf8(spelling))
        throw FormatError("entry " + std::to_string(word) + " of the dictionary is not valid UTF-8");
      for (std::size_t at = 0, end; at <= spelling.size(); at = end + 1) {
        end = std::min(spelling.find(' ', at), spelling.size());
        const std::string_view piece = spelling.substr(at, end - at);
        const Id id = index_.find(piece);
        entries_.push_back(id != kNoId ? id : add_extra_piece(piece, extra_ids));
      }
      entry_ends_.push_back(std::uint32_t(entries_.size()));
    }
  }

  const Vocabulary& pieces() const override { return extended_ ? *extended_ : *vocabulary_; }

  ValidLog2 segment(std::string_view span, ModelScratch& scratch) const override {
    scratch.pieces.clear();
    for (std::size_t begin = 0, end; begin < span.size(); begin = end) {
      scratch.poll_at(scratch.pieces.size());
      end = cuts_at_marks_ ? std::min(span.find(kSpaceMark, begin + 1), span.size()) : span.size();
      append(span.substr(begin, end - begin), std::uint32_t(begin), scratch.pieces);
    }
    return kAlwaysValid;
  }

 private:
  // A piece that the vocabulary lacks gets an id past its end, so that it keeps its spelling.
  Id add_extra_piece(std::string_view piece, std::unordered_map<std::string_view, Id>& seen) {
    if (!extended_) extended_ = *vocabulary_;
    const auto [entry, is_new] = seen.try_emplace(piece, extended_->size());
    if (is_new) {
      extended_->tokens.push_back(piece);
      extended_->kinds.push_back(Kind::kNormal);
    }
    return entry->second;
  }

  void append(std::string_view word, std::uint32_t begin, Buffer<Piece>& out) const {
    const auto end = std::uint32_t(begin + word.size());
    const Id listed = word_index_.find(word);
    if (listed == kNoId) {
      const bool is_spelled_out =
          spell_out_ && char_size(word[0]) != word.size() && spell_out_->contains(read_char(word.data()).code);
      if (!is_spelled_out) return out.push_back({spell_out_ ? kNoId : index_.find(word), begin, end});
      for (std::uint32_t at = 0; at < word.size(); at += char_size(word[at]))
        append(word.substr(at, char_size(word[at])), begin + at, out);
      return;
    }

    // Each piece takes as much of the word as it starts with. If that does not add up, each spans all of it.
    const std::size_t first = out.size();
    std::uint32_t at = begin;
    for (std::uint32_t i = entry_ends_[listed]; i < entry_ends_[listed + 1]; ++i) {
      const std::string_view rest = word.substr(at - begin);
      const auto shared = std::uint32_t(std::ranges::mismatch(rest, pieces()[entries_[i]]).in1 - rest.begin());
      out.push_back({entries_[i], at, at + shared});
      at += shared;
    }
    for (std::size_t i = first; i < out.size() && (at != end || out.back().begin == end); ++i)
      out[i] = {out[i].id, begin, end};
  }

  SharedVocabulary vocabulary_;
  std::optional<Vocabulary> extended_;
  Index index_;
  Column words_;
  Index word_index_;
  std::vector<Id> entries_;
  std::vector<std::uint32_t> entry_ends_{0};
  bool cuts_at_marks_;
  std::optional<CharSet> spell_out_;
};

}  // namespace

std::unique_ptr<Model> make_words(SharedVocabulary pieces, const spec::Words& dictionary, bool cuts_at_marks) {
  return std::make_unique<Words>(std::move(pieces), dictionary, cuts_at_marks);
}

}  // namespace vocable
