// Learns a unigram language model over pieces by EM and pruning (Kudo, "Subword Regularization", 2018).
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "training/words.h"

namespace vocable::training {

using ScoredPieces = std::vector<std::pair<std::string, double>>;  // text and log probability

// Returns the alphabet's symbols and `goal.pieces` longer pieces, or all there are if the words give fewer.
// It starts from `seeds` substrings. The `fixed` pieces take part with the scores they have, and are not returned.
// Each returned piece scores higher than any way to write it with others, so it can be produced.
ScoredPieces train_unigram(Words words, const Alphabet& alphabet, const ScoredPieces& fixed, const Goal& goal,
                           std::size_t seeds, Interrupt& interrupt);

// One E-step with these pieces, which must include every symbol.
std::vector<double> expected_counts(Words words, const Alphabet& alphabet, const ScoredPieces& pieces, unsigned threads,
                                    Interrupt& interrupt);

}  // namespace vocable::training
