// Text that no token covers. While a text is encoded, it stands among the ids as a number below kNoId, so that
// caches keep it like any other id. Whoever wants the ids then spells it, counts it, or puts the unknown id there.
#pragma once

#include <string_view>

#include "base/buffer.h"
#include "base/errors.h"
#include "base/types.h"
#include "text/utf8.h"

namespace vocable {

// The number for a character of the Basic Multilingual Plane is fixed, and is this one or higher.
inline constexpr Id kLowestLostCharacter = kNoId - 0x10000;
// Any other number is an index into one LostTexts, and lasts until that is cleared.
constexpr bool is_stored_lost(Id id) { return id < kLowestLostCharacter; }

class LostTexts {
 public:
  // Returns the number that stands for `text`. Throws LimitError if there is too much of it.
  Id add(std::string_view text) {
    any_ = true;
    const bool is_character = !text.empty() && text.size() < 4 && valid_char_size(text) == text.size();
    return is_character ? kNoId - 1 - Id(read_char(text.data()).code) : store(text);
  }

  // The view lasts until the next call of any of these methods.
  std::string_view text(Id lost) {
    if (lost >= kLowestLostCharacter) return {character_, write_char(character_, char32_t(kNoId - 1 - lost))};
    const std::uint32_t* const stored = &cells_[std::size_t(kLowestLostCharacter - 1 - lost)];
    return {reinterpret_cast<const char*>(stored + 1), *stored};
  }

  bool any() const { return any_; }  // ever, so that a cache could hold its number
  void clear() { cells_ = {}; }
  std::size_t bytes() const { return cells_.size() * sizeof(std::uint32_t); }

 private:
  VOCABLE_NOINLINE Id store(std::string_view text) {
    constexpr std::size_t kCellLimit = 0x7FF00000;  // so that each number fits an Id
    const std::size_t first = cells_.size(), count = 1 + (text.size() + 3) / 4;
    if (first > kCellLimit) throw LimitError("one text has over 8 GiB that no token covers. Cut it into lines.");
    std::uint32_t* const out = cells_.room(count);
    *out = std::uint32_t(text.size());
    std::copy(text.begin(), text.end(), reinterpret_cast<char*>(out + 1));
    cells_.grow_to(out + count);
    return kLowestLostCharacter - 1 - Id(first);
  }

  Buffer<std::uint32_t> cells_;  // for each text its size, then its bytes
  char character_[4] = {};
  bool any_ = false;
};

}  // namespace vocable
