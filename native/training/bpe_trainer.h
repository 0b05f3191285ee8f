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

// Parity-aware BPE (Foroutan et al., 2025): each merge is the best of the language that needs the most tokens for
// its sample, and is made in all. `samples` say the same things, one for each language; with none, `languages` do.
std::vector<Merge> train_parity_bpe(std::vector<Words> languages, std::vector<Words> samples,
                                    const std::vector<std::string>& texts, const Goal& goal, Interrupt& interrupt);

}  // namespace vocable::training
