// Matchers for the patterns that most text goes through. Each gives the matches of its regex, 64 bytes at a time.
#pragma once

#include <optional>

#include "spec/fast_paths.h"
#include "steps/matcher.h"

namespace vocable {

// What sets apart the patterns that descend from GPT-2's.
struct GptPattern {
  enum Family { kGpt2, kLlama, kCased, kDeepSeek };  // kCased is o200k's and Tekken's

  Family family;
  bool has_contractions = false;
  int most_digits = 0;  // 1, 3, or 0 for any number
  bool signs_take_line_ends = true;

  // Knows the spellings of Hugging Face, tiktoken and llama.cpp.
  static std::optional<GptPattern> of(std::string_view pattern);
};

SharedMatcher make_gpt_scanner(std::shared_ptr<const Regex> regex, GptPattern pattern, FastPaths paths);

bool has_bitmask_scanner(const spec::Pattern& pattern);
SharedMatcher make_bitmask_scanner(const spec::Pattern& pattern, FastPaths paths);  // null if it has none

// The bytes that a scanner takes at once, and room for the places that it can find in them.
inline constexpr std::size_t kScanStride = 4096, kScanRoom = kScanStride + 160;

}  // namespace vocable
