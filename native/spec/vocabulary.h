// Tokens by id, and ids by token.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/hash.h"
#include "base/huge_pages.h"
#include "base/types.h"
#include "text/utf8.h"

namespace vocable {

inline constexpr Id kIdLimit = (1 << 21) - 1;
inline constexpr std::size_t kMaxTokenBytes = 8000;

// As vocable.vocabulary.Kind.
enum class Kind : std::uint8_t { kGap, kNormal, kUnknown, kControl, kUserDefined, kUnused, kByte, kAdded };

class Kinds {
 public:
  constexpr Kinds(std::initializer_list<Kind> kinds) {
    for (const Kind kind : kinds) bits_ |= 1u << unsigned(kind);
  }
  constexpr bool has(Kind kind) const { return bits_ >> unsigned(kind) & 1; }

 private:
  unsigned bits_ = 0;
};

// Byte strings end to end.
class Column {
 public:
  Column() = default;
  // `offsets` is packed uint32. Throws FormatError unless they run in order over all of `blob`.
  Column(std::string_view blob, std::string_view offsets);
  // Of parts that are known to fit.
  Column(std::string blob, std::vector<std::uint32_t> offsets) : blob_(std::move(blob)), offsets_(std::move(offsets)) {}

  Id size() const { return Id(offsets_.size() - 1); }
  std::string_view operator[](Id index) const {
    return {blob_.data() + offsets_[index], offsets_[index + 1] - offsets_[index]};
  }
  const std::string& blob() const { return blob_; }
  const std::vector<std::uint32_t>& offsets() const { return offsets_; }
  void reserve(std::size_t items, std::size_t bytes) { offsets_.reserve(items + 1), blob_.reserve(bytes); }
  bool is_text() const;  // whether each string is valid UTF-8
  void push_back(std::string_view item) { offsets_.push_back(std::uint32_t(blob_.append(item).size())); }

 private:
  std::string blob_;
  std::vector<std::uint32_t> offsets_{0};
};

// How a file writes tokens: as text, or with one letter for each byte.
enum class Spelling { kText, kGpt2, kIcefall };

struct Vocabulary {
  Column tokens;
  std::vector<Kind> kinds;
  std::vector<double> scores;  // empty, or one for each id
  Spelling spelling = Spelling::kText;

  // Checks all that the models and the decoder rely on. Throws FormatError or LimitError.
  static Vocabulary from_columns(Column tokens, std::string_view kinds, std::string_view scores, Spelling spelling);

  Vocabulary swapped() const;  // see swap_space_mark()

  // Whether the unit of segmenting is a byte. Otherwise every token is valid UTF-8.
  bool on_bytes() const { return spelling != Spelling::kText; }
  std::string spell(std::string_view bytes) const;  // in the letters of `spelling`
  std::string spelled(Id id) const;                 // the token as its file writes it
  bool has_normal(std::string_view token) const;

  Id size() const { return tokens.size(); }
  std::string_view operator[](Id id) const { return tokens[id]; }
  void check(Id id, const char* role) const;  // throws FormatError unless `id` is a token's
};

using SharedVocabulary = std::shared_ptr<const Vocabulary>;

// The bytes that each token stands for, unless one holds a character that is no letter of `spelling`.
std::optional<Column> unspelled(const Column& tokens, Spelling spelling);

// Exchanges `▁` and the space. Once spaces are escaped none is left, so swapping both the text and the pieces
// changes no match. With kCompactMarker the core carries `▁` as that one byte, and normalizing mostly copies.
std::string swap_space_mark(std::string_view text);

Byte byte_of(std::string_view byte_token);  // of a token of Kind::kByte

// Finds strings in a column, which must outlive it.
class Index {
 public:
  // Of two equal strings the later wins.
  explicit Index(const Column& column);
  // The tokens of these kinds. Of two with one spelling the later wins, unless it is unused.
  Index(const Vocabulary& vocabulary, Kinds kinds);

  bool has_repeats() const { return has_repeats_; }
  Id find(std::string_view text) const { return slots_[locate(text, hash_bytes(text))].id; }

 private:
  struct Slot {
    Id id = kNoId;
    std::uint32_t tag = 0;
  };
  static std::uint32_t tag_of(std::uint64_t hash) { return std::uint32_t(hash >> 16); }

  template <class Takes>
  void fill(Takes takes);
  std::size_t locate(std::string_view text, std::uint64_t hash) const {
    for (auto at = std::size_t(hash >> shift_);; at = (at + 1) & (slots_.size() - 1)) {
      const Slot slot = slots_[at];
      if (slot.id == kNoId || (slot.tag == tag_of(hash) && (*column_)[slot.id] == text)) return at;
    }
  }

  const Column* column_;
  HugePageVector<Slot> slots_;
  int shift_;
  bool has_repeats_ = false;
};

// These are UTF-8 even in a vocabulary on bytes.
inline constexpr Kinds kAlwaysText{Kind::kUnknown, Kind::kControl, Kind::kAdded};

// What a symbol table answers to.
inline constexpr Kinds kAnyToken{Kind::kNormal, Kind::kUnknown, Kind::kControl, Kind::kUserDefined,
                                 Kind::kUnused, Kind::kByte,    Kind::kAdded};

}  // namespace vocable
