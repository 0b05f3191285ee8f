// Safe boundaries. If no piece holds the character `a` followed by `b`, no piece can cross the place between them,
// so the two sides can be segmented apart, and cached apart, with the same result.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "base/hash.h"
#include "base/simd.h"
#include "base/stored_tables.h"
#include "spec/vocabulary.h"

namespace vocable {

class Boundaries {
 public:
  // `kinds` are the pieces that can be matched in text. Without `inside_words`, only the ends of words are cut at.
  // `unknown` is a piece that fuses with unknown text beside it, if there is one.
  Boundaries(const Vocabulary& pieces, Kinds kinds, bool inside_words, Id unknown = kNoId);
  explicit Boundaries(TableReader& stored);

  void save(TableWriter& out) const;

  // The bytes that may end a word: the space and common punctuation. With "word," as "word" and ",", English has
  // about half as many distinct words to segment and to cache.
  template <class Block>
  static std::uint64_t candidates(const Block& block) {
    return block.between(' ', '/') | block.between(':', '?');
  }

  bool inside_words() const { return !pairs_.empty(); }
  bool at_spaces() const { return at_spaces_; }
  bool at_every_space() const { return std::all_of(ends_word_.begin(), ends_word_.begin() + 256, std::identity()); }
  // `at` is one of candidates(), and not the first byte of its text. No run of unknown text crosses such a boundary.
  bool ends_word(const char* at) const { return ends_word_[load<std::uint16_t>(at - 1) - std::size_t{' ' << 8}]; }

  // `at` is the first byte of `right`. Needs inside_words().
  bool between(char32_t left, char32_t right, const char* at) const {
    const std::uint64_t bit = pair_bit(left, right);
    const unsigned edge = load<std::uint16_t>(at - 1);
    return !((pairs_[bit / 64] >> bit % 64 | fragments_[edge / 64] >> edge % 64) & 1);
  }

 private:
  std::uint64_t pair_bit(char32_t left, char32_t right) const {
    return (std::uint64_t{left} << 21 | right) * 0x9E3779B97F4A7C15u >> shift_;
  }
  void find_word_ends(const Vocabulary& pieces, Kinds kinds, Id unknown);
  void add_pairs(std::string_view piece);

  // A hashed set of pairs of characters. A collision only loses a boundary.
  std::vector<std::uint64_t> pairs_;
  int shift_ = 0;
  // Pairs of bytes, from the places where a piece has only part of a character on one side.
  std::vector<std::uint64_t> fragments_;
  std::array<bool, ('@' - ' ') << 8> ends_word_{};  // by a byte from the space on, then the byte before it
  bool at_spaces_ = false;
};

}  // namespace vocable
