// Cuts normalized text into the words that a learned piece must stay inside.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"
#include "training/span_table.h"

namespace vocable::training {

// With no rule set, a pre-token is one word.
struct SplitRules {
  bool characters = false;  // around every character
  bool whitespace = false;  // before each space mark
  bool scripts = false;     // where the Unicode script changes; kana count as Han
  bool numbers = true;      // false: a digit belongs to any script
  bool digits = false;      // around every digit
  bool suffix = false;      // `whitespace` cuts after the mark
  bool space_runs = false;  // `whitespace` leaves a run of marks whole
  // Pieces are spelled in icefall's byte letters: the mark is a real space, and all but printable ASCII is Latin.
  bool byte_letters = false;
  std::vector<std::string> symbols;  // are tokens already, so they are left out
};

class WordSplitter {
 public:
  // A word of more than `longest` bytes is counted in parts.
  WordSplitter(SplitRules rules, std::size_t longest);

  // Counts the words in each range of `whole`, which is valid UTF-8 and padded.
  void count(std::string_view whole, std::span<const Range> ranges, Count weight, SpanTable& table) const;

 private:
  class Tally;

  void count_one(std::string_view text, Tally& tally) const;
  void count_between_symbols(std::string_view text, Tally& tally) const;

  SplitRules rules_;
  std::size_t longest_;
  std::array<bool, 256> opens_symbol_{};
};

}  // namespace vocable::training
