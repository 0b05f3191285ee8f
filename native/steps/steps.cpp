#include "steps/steps.h"

#include "base/errors.h"
#include "steps/regex_matcher.h"
#include "steps/scanners.h"

namespace vocable {

namespace {

// Builds one step that is no rule for single characters.
struct StepBuilder {
  const Vocabulary& vocabulary;
  const HostRegex& host_regex;
  FastPaths paths;
  bool compact;

  SharedMatcher matcher(const spec::Pattern& pattern) const {
    if (!pattern.is_regex) return make_literal(pattern.text);
    if (SharedMatcher scanner = paths[kBitmaskSplit] ? make_bitmask_scanner(pattern, paths) : nullptr) return scanner;
    if (pattern.regex) return std::make_shared<RegexMatcher>(pattern.regex);
    if (!host_regex) throw UnsupportedError("the core cannot run the regex " + pattern.text);
    return host_regex(pattern.text);
  }

  using Built = std::unique_ptr<Step>;
  Built operator()(const spec::Protect& step) const { return make_protect(step); }
  Built operator()(const spec::ProtectCharacters& step) const {
    return make_protect_characters(step.ranges, vocabulary);
  }
  Built operator()(const spec::CharRule&) const { return nullptr; }
  Built operator()(const spec::Squeeze&) const { return nullptr; }
  Built operator()(const spec::UnicodeForm& step) const { return make_unicode_form(step.form); }
  Built operator()(const spec::Strip& step) const { return make_strip(step); }
  Built operator()(const spec::DropBlank&) const { return make_drop_blank(); }
  Built operator()(const spec::Prepend& step) const { return make_prepend(step.text); }
  Built operator()(const spec::Append& step) const { return make_append(step.text); }
  Built operator()(const spec::Replace& step) const {
    if (compact) return make_mark_spaces({std::string(kSpaceMark), spec::MarkSpaces::kNever}, true);
    return make_replace(matcher(step.pattern), step.text);
  }
  Built operator()(const spec::MarkSpaces& step) const { return make_mark_spaces(step, compact); }
  Built operator()(const spec::GraphemeMap& step) const { return make_grapheme_map(step.charsmap); }
  Built operator()(const spec::PieceNormalize& step) const { return make_piece_normalize(step, compact); }
  Built operator()(const spec::Split& step) const {
    if (compact && paths[kBitmaskSplit] && step.behavior == spec::Split::kMergedWithNext && !step.invert)
      return make_cut_before_spaces(paths[kAvx2]);
    return make_split(compact ? make_literal(" ") : matcher(step.pattern), step.behavior, step.invert);
  }
};

}  // namespace

std::optional<std::size_t> marking_step(std::span<const spec::Step> steps) {
  for (std::size_t index = steps.size(); index-- > 0;) {
    const spec::Step* const step = &steps[index];
    const auto* split = std::get_if<spec::Split>(step);
    if (split && split->pattern.is(kSpaceMark)) continue;
    const auto* normalize = std::get_if<spec::PieceNormalize>(step);
    const auto* marking = std::get_if<spec::MarkSpaces>(step);
    const auto* replace = std::get_if<spec::Replace>(step);
    const bool marks = (normalize && normalize->escape_whitespaces) || (marking && marking->marker == kSpaceMark) ||
                       (replace && replace->pattern.is(" ") && replace->text == kSpaceMark);
    return marks ? std::optional(index) : std::nullopt;
  }
  return std::nullopt;
}

std::size_t fused_run_end(std::span<const spec::Step> steps, std::size_t first) {
  std::size_t end = first;
  for (; end < steps.size(); ++end) {
    if (std::holds_alternative<spec::Squeeze>(steps[end])) return end + 1;
    const auto* rule = std::get_if<spec::CharRule>(&steps[end]);
    // A final sigma depends on its neighbours, so the rules before it must be done with them.
    if (!rule || (rule->kind == spec::CharRule::kLower && end != first)) break;
  }
  return end;
}

Pipeline build_pipeline(std::span<const spec::Step> steps, const Vocabulary& vocabulary, FastPaths paths,
                        const HostRegex& host_regex) {
  const std::size_t compact_from = paths[kCompactMarker] ? *marking_step(steps) : steps.size();
  Pipeline pipeline(paths[kAvx2]);
  for (std::size_t first = 0, end; first < steps.size(); first = end) {
    end = paths[kFusedRules] ? std::max(fused_run_end(steps, first), first + 1) : first + 1;
    const StepBuilder builder{vocabulary, host_regex, paths, first >= compact_from};
    pipeline.add(in_field([&] { return "steps[" + std::to_string(first) + "]"; },
                          [&] {
                            std::unique_ptr<Step> step = std::visit(builder, steps[first]);
                            return step ? std::move(step)
                                        : make_char_rules(steps.subspan(first, end - first), paths[kAvx2]);
                          }));
  }
  return pipeline;
}

}  // namespace vocable
