// Cuts normalized text into the words that a learned piece must stay inside.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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

  // `text` is valid UTF-8.
  void count(std::string_view text, Count weight, SpanTable& table) const;  // `text` is padded

 private:
  class Tally;

  void count_between_symbols(std::string_view text, Tally& tally) const;

  SplitRules rules_;
  std::size_t longest_;
  std::array<bool, 256> opens_symbol_{};
};

}  // namespace vocable::training
