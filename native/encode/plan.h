// Decides which fast paths hold for a Spec, from what its steps and its vocabulary do.
#pragma once

#include <vector>

#include "segment/late_merges.h"
#include "segment/segmenter.h"
#include "spec/fast_paths.h"
#include "spec/spec.h"

namespace vocable {

// For kDirectChars: the steps map each character on its own, in any text that holds none of `exceptions`.
struct CharwiseSteps {
  bool strips = false;  // they first drop the whitespace at the ends of the text
  std::vector<char32_t> exceptions;
};

struct Plan {
  FastPaths paths;
  std::size_t step_count;  // all of the Spec's, but for a last cut that the model makes itself
  Segmenter segmenter;
  CharwiseSteps charwise = {};
  CodeRanges isolated = {};  // for kDirectCjk: the steps make a word of each of these
  std::optional<LateMerges> late = {};
  std::optional<Segmenter> early = {};  // for kLateMerges

  const Segmenter& for_cached_words() const { return early ? *early : segmenter; }
};

// Takes each of the `allowed` paths that gives the same ids for `spec` and can gain. With none allowed, the result
// is the plain route. Some paths depend on what the model learns of its pieces, so this also builds it.
Plan make_plan(const spec::Spec& spec, FastPaths allowed);

}  // namespace vocable
