// WordPiece: the longest match, again and again. A word is at most `max_characters` long, which bounds
// the cost of going back, so failure links would gain nothing.
#include "segment/model.h"
#include "trie.h"

namespace vocable {

namespace {

std::vector<Trie::Entry> entries_of(const Vocabulary& pieces) {
  std::vector<Trie::Entry> entries;
  entries.reserve(std::size_t(pieces.size()));
  for (Id id = 0; id < pieces.size(); ++id) {
    if (Kinds{Kind::kNormal, Kind::kUserDefined, Kind::kByte}.has(pieces.kinds[id]))
      entries.push_back({pieces[id], id});
  }
  return entries;
}

class WordPiece final : public Model {
 public:
  WordPiece(SharedVocabulary pieces, std::string_view prefix, std::size_t max_characters)
      : pieces_(std::move(pieces)),
        trie_(entries_of(*pieces_), pieces_->on_bytes),
        inside_(trie_.walk(prefix)),
        max_characters_(max_characters) {}

  const Vocabulary& pieces() const override { return *pieces_; }

  Reach segment(std::string_view word, Work& work) const override {
    work.pieces.clear();
    std::uint32_t at = 0;
    if (word.size() <= max_characters_ || count_chars(word) <= max_characters_) {
      for (std::uint32_t node = Trie::kRoot; at < word.size() && node != Trie::kNone; node = inside_) {
        work.poll_at(work.pieces.size());
        const Trie::Match match = trie_.longest(word.substr(at), node);
        if (match.id == kNoId) break;
        work.pieces.push_back({match.id, at, at + match.size});
        at += match.size;
      }
    }
    if (at != word.size()) *work.pieces.resize(1) = {kNoId, 0, std::uint32_t(word.size())};
    return kAnywhere;
  }

 private:
  SharedVocabulary pieces_;
  Trie trie_;
  std::uint32_t inside_;  // the node of the prefix
  std::size_t max_characters_;
};

}  // namespace

std::unique_ptr<Model> make_wordpiece(SharedVocabulary pieces, std::string_view prefix, std::size_t max_characters) {
  return std::make_unique<WordPiece>(std::move(pieces), prefix, max_characters);
}

}  // namespace vocable
