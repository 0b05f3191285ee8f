// The fast paths. Each gives the same ids as the plain route, and has a row in docs/developers/architecture.md.
// encode/plan.h decides which of them hold for a Spec.
#pragma once

#include <array>
#include <bitset>
#include <string_view>

namespace vocable {

enum FastPath {
  kFusedRules,     // a run of rules for single characters is one pass: steps/char_rules.cpp
  kCompactMarker,  // `▁` is carried as one byte: spec/vocabulary.h
  kBitmaskSplit,   // a split pattern is matched 64 bytes at a time: steps/scanners.h
  kWordCache,      // encode/word_cache.h
  kWordSplit,      // a pre-token that no step splits is cut into words: segment/boundaries.h
  kPartSplit,      // an uncached word is cut wherever no piece can cross: segment/boundaries.h
  kQueueTexts,     // the words of a batch's short texts are looked up together: encode/cached_encoder.h
  kInterleave,     // uncached words are segmented together: segment/model.h
  kDirectChars,    // a character tokenizer skips its steps: encode/direct_encoder.h
  kDirectCjk,      // so do characters that the steps make words of: encode/direct_encoder.h
  kLateMerges,     // merges that cross words run on the ids of cached words: segment/late_merges.h
  kShardText,      // one long text is shared between threads: encode/batch.cpp
  kAvx2,           // the hottest loops use AVX2, if the processor has it: base/vectors.h
  kAvx512,         // two of them use AVX-512 in its place
  kFastPathCount
};

using FastPaths = std::bitset<kFastPathCount>;

inline constexpr std::array<std::pair<FastPath, std::string_view>, kFastPathCount> kFastPathNames = {{
    {kFusedRules, "fused_rules"},
    {kCompactMarker, "compact_marker"},
    {kBitmaskSplit, "bitmask_split"},
    {kWordCache, "word_cache"},
    {kWordSplit, "word_split"},
    {kPartSplit, "part_split"},
    {kQueueTexts, "queue_texts"},
    {kInterleave, "interleave"},
    {kDirectChars, "direct_chars"},
    {kDirectCjk, "direct_cjk"},
    {kLateMerges, "late_merges"},
    {kShardText, "shard_text"},
    {kAvx2, "avx2"},
    {kAvx512, "avx512"},
}};

}  // namespace vocable
