// BPE whose later merges cross words, as in SuperBPE (Liu et al., 2025).
//
// The merges are cut at the first that joins a word to a space. If none before the cut needs a token from after it,
// BPE runs out of early merges before it makes a late one, and never meets another. So the early ones are a model of
// their own, whose words can be cached, and the late ones run on its ids.
#pragma once

#include "segment/merges.h"

namespace vocable {

struct LateMerges {
  // Nothing unless `spec` has such merges, over bytes that are all tokens. Its merges must have been checked.
  static std::optional<LateMerges> of(const spec::Spec& spec);

  // Merges the ids from `first` on, which are one pre-token's.
  void apply(Buffer<Id>& ids, std::size_t first, ModelScratch& scratch) const;

  spec::Spec early;  // with only the model's fields
  Merges merges;
};

}  // namespace vocable
