// Normalize: steps that rewrite text. Each mirrors its class in vocable.spec.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "char_table.h"
#include "pipeline.h"
#include "split/split.h"

namespace vocable {

// A rule that maps each character on its own. A run of them is fused into one pass.
struct CharRule {
  enum Kind { kUpper, kLower, kLowerEach, kBert, kNonspacingMarks, kMarks, kNmt, kSpaceAround } kind;
  CodeRanges ranges;  // for kSpaceAround
};

// kLower looks at its neighbours, so it can only come first. `squeeze` applies Squeeze last.
std::unique_ptr<Step> make_char_rules(const std::vector<CharRule>& rules, bool squeeze);

std::unique_ptr<Step> make_unicode_form(bool compose, bool compatible);

std::unique_ptr<Step> make_strip(bool left, bool right, bool python_spaces);
std::unique_ptr<Step> make_drop_blank();
std::unique_ptr<Step> make_prepend(std::string text);
std::unique_ptr<Step> make_replace(std::shared_ptr<const Matcher> matcher, std::string text);

enum class Prepend { kAlways, kFirst, kNever };
// Both a space and `marker` become `written`, which is the marker or, swapped (see vocabulary.h), a space.
std::unique_ptr<Step> make_mark_spaces(std::string marker, std::string written, Prepend prepend);

struct PieceOptions {
  std::vector<std::string> keep;
  bool add_dummy_prefix, remove_extra_whitespaces, escape_whitespaces, whitespace_as_suffix;
  bool swapped;  // write an escaped space as a space; see vocabulary.h
};
// These two throw FormatError for a damaged character map.
std::unique_ptr<Step> make_piece_normalize(std::string_view charsmap, PieceOptions options);
std::unique_ptr<Step> make_grapheme_map(std::string_view charsmap);

}  // namespace vocable
