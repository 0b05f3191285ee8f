// For a tokenizer in which each character gives one id whatever stands beside it: a table from the string's own
// code units to the ids, in place of all the steps. Each thread fills its own, by asking the steps.
#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "buffer.h"
#include "pipeline.h"

namespace vocable {

class CharacterIds {
 public:
  static constexpr Id kNotAlone = std::numeric_limits<Id>::min() + 1;  // a text with this character takes the steps

  // Appends the ids of `text`, less the whitespace at its ends. If a character is kNotAlone it appends nothing,
  // and returns false. `ask` gives a character's id, its fixed number from lost.h, or kNotAlone.
  template <class Ask>
  bool append(const Text& text, Buffer<Id>& ids, Ask ask) {
    const std::size_t first = ids.size();
    Id lowest = look_up(text, ids);
    if (lowest == kUnseen) [[unlikely]] {
      ids.resize(first);
      learn(text, ask);
      lowest = look_up(text, ids);
    }
    if (lowest == kNotAlone) ids.resize(first);
    return lowest != kNotAlone;
  }

 private:
  static constexpr Id kUnseen = kNotAlone - 1;

  Id look_up(const Text& text, Buffer<Id>& ids);  // appends, and returns the lowest
  void learn(const Text& text, const std::function<Id(char32_t)>& ask);

  std::vector<Id> ids_;  // by code point, for the Basic Multilingual Plane
};

}  // namespace vocable
