// The frequent substrings that unigram training starts from.
#pragma once

#include <vector>

#include "training/words.h"

namespace vocable::training {

struct Seed {
  Count coverage;  // occurrences times length
  Position at;     // one place where it occurs
  std::uint32_t length;
};

// Returns the `most` substrings of the highest coverage, best first. Each has 2 to `longest` symbols, occurs at
// least twice, and is not always followed by the same symbol, unless that would make it too long.
std::vector<Seed> find_seeds(const Words& words, std::size_t alphabet_size, std::uint32_t longest, std::size_t most,
                             unsigned threads, Interrupt& interrupt);

}  // namespace vocable::training
