// Builds the steps that a Spec lists.
#pragma once

#include <memory>
#include <span>

#include "spec/fast_paths.h"
#include "spec/spec.h"
#include "steps/matcher.h"
#include "steps/pipeline.h"

namespace vocable {

// `vocabulary` gives ProtectCharacters its ids. Throws FormatError, with the step's index, for a damaged step.
Pipeline build_pipeline(std::span<const spec::Step> steps, const Vocabulary& vocabulary, FastPaths paths,
                        const HostRegex& host_regex);

// The index of the last step that rewrites text, if it turns every space into `▁` and only cuts at `▁` follow it.
std::optional<std::size_t> marking_step(std::span<const spec::Step> steps);

// The end of the run of steps from `first` on that make_char_rules() can do in one pass.
std::size_t fused_run_end(std::span<const spec::Step> steps, std::size_t first);

std::unique_ptr<Step> make_protect(const spec::Protect& protect);
std::unique_ptr<Step> make_protect_characters(const CodeRanges& ranges, const Vocabulary& vocabulary);
std::unique_ptr<Step> make_char_rules(std::span<const spec::Step> rules, bool avx2);
std::unique_ptr<Step> make_unicode_form(spec::UnicodeForm::Form form);
std::unique_ptr<Step> make_strip(const spec::Strip& strip);
std::unique_ptr<Step> make_drop_blank();
std::unique_ptr<Step> make_prepend(std::string text);
std::unique_ptr<Step> make_append(std::string text);
std::unique_ptr<Step> make_replace(SharedMatcher matcher, std::string text);
std::unique_ptr<Step> make_grapheme_map(std::string_view charsmap);
std::unique_ptr<Step> make_split(SharedMatcher matcher, spec::Split::Behavior behavior, bool invert);
std::unique_ptr<Step> make_cut_before_spaces(bool avx2);  // a split at " " that merges it with what follows
// With `compact`, these two write each `▁` as a space; see swap_space_mark().
std::unique_ptr<Step> make_mark_spaces(const spec::MarkSpaces& marking, bool compact);
std::unique_ptr<Step> make_piece_normalize(const spec::PieceNormalize& options, bool compact);

}  // namespace vocable
