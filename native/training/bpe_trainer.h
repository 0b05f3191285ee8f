// Learns byte-pair merges.
#pragma once

#include <string>
#include <vector>

#include "training/words.h"

namespace vocable::training {

struct Merge {
  Symbol left, right;
};

// Merges the most frequent pair of neighbours until `goal.pieces` are made or no pair is left. Overlapping
// pairs all count, ties go to the smallest (left, right), and a merge replaces from left to right.
// `texts` holds each symbol's text, and `lengths` its length as `goal.longest` counts it. Merge n makes the
// symbol texts.size() + n. At least `tracked` pairs are followed at a time, which changes only the speed.
std::vector<Merge> train_bpe(Words words, std::vector<std::string> texts, std::vector<std::uint32_t> lengths,
                             const Goal& goal, std::size_t tracked, Interrupt& interrupt);

}  // namespace vocable::training
