#include "encode/plan.h"

#include <algorithm>

#include "base/vectors.h"
#include "steps/scanners.h"
#include "steps/steps.h"
#include "text/unicode.h"

namespace vocable {

namespace {

using Steps = std::span<const spec::Step>;
using std::get_if;
using std::holds_alternative;

bool splits_by_bitmask(const spec::Step& step) {
  const auto* split = get_if<spec::Split>(&step);
  return split && has_bitmask_scanner(split->pattern);
}

// The regex of a split that makes a pre-token of each match and of each gap; or null.
const Regex* isolating_regex(const spec::Step& step) {
  const auto* split = get_if<spec::Split>(&step);
  return split && split->behavior == spec::Split::kIsolated ? split->pattern.regex.get() : nullptr;
}

bool has_rules_to_fuse(Steps steps) {
  for (std::size_t first = 0; first < steps.size(); ++first) {
    if (fused_run_end(steps, first) > first + 1) return true;
  }
  return false;
}

// Whether the model treats `▁` as any other character, so that it may stand for it.
bool marker_is_ordinary(const spec::Spec& spec) {
  const auto* bpe = get_if<spec::Bpe>(&spec.segmenter);
  const bool fits =
      bpe ? bpe->prefix.empty() && bpe->suffix.empty()
          : holds_alternative<spec::Unigram>(spec.segmenter) || holds_alternative<spec::Characters>(spec.segmenter);
  // If it were no piece, a model's own byte fallback would spell the wrong character.
  return fits && !spec.pieces->on_bytes() && spec.pieces->has_normal(kSpaceMark);
}

bool breaks_at_gaps(const spec::Step& step) {
  const auto* split = get_if<spec::Split>(&step);
  return split && split->pattern.regex && split->pattern.regex->breaks_at_word_gaps() &&
         (split->behavior == spec::Split::kIsolated || (split->behavior == spec::Split::kRemoved && split->invert));
}

// Whether a text gives the ids of its two halves, when it is cut where a space follows a letter.
bool splits_at_word_gaps(Steps steps) {
  const auto ignores_gaps = [&](const spec::Step& step) {
    if (const auto* protect = get_if<spec::Protect>(&step)) {
      return !protect->whole && std::ranges::none_of(protect->tokens, [](const spec::ProtectedToken& token) {
        return token.rstrip || token.single_word || token.text.find(' ') != token.text.npos;
      });
    }
    const auto* form = get_if<spec::UnicodeForm>(&step);
    const Regex* const regex = isolating_regex(step);
    return (form && form->form == spec::UnicodeForm::kNfc) || (regex && regex->ignores_spaces());
  };
  const auto cut = std::ranges::find_if(steps, breaks_at_gaps);
  return cut != steps.end() && std::all_of(steps.begin(), cut, ignores_gaps) &&
         std::all_of(cut + 1, steps.end(), isolating_regex);
}

// Follows the steps, and keeps track of what they may have done to a text that holds no exception.
class CharwiseAnalysis {
 public:
  static std::optional<CharwiseSteps> of(Steps steps) {
    CharwiseAnalysis analysis;
    const bool holds = std::ranges::all_of(steps, [&](const spec::Step& step) { return analysis.follow(step); });
    return holds ? std::optional(analysis.result_) : std::nullopt;
  }

 private:
  bool follow(const spec::Step& step) {
    if (const auto* strip = get_if<spec::Strip>(&step)) {
      // Otherwise it must find nothing to do: the ends are those that an earlier one left.
      if (same_ends_ && strip->left && strip->right && strip->python_spaces) result_.strips = true;
      return same_ends_ && result_.strips;
    }
    if (const auto* rule = get_if<spec::CharRule>(&step)) {
      const bool holds = rule->kind != spec::CharRule::kLower || except(U'Σ');
      recased_ = recased_ || rule->changes_case();
      same_ends_ = same_ends_ && rule->changes_case();
      return holds;
    }
    if (const auto* replace = get_if<spec::Replace>(&step))
      return !replace->pattern.is_regex && count_chars(replace->pattern.text) == 1 && inserts(replace->text);
    if (const auto* marking = get_if<spec::MarkSpaces>(&step))
      return marking->prepend == spec::MarkSpaces::kNever && inserts(marking->marker);
    if (const auto* protect = get_if<spec::Protect>(&step))
      return std::ranges::all_of(protect->tokens, [&](const auto& token) {
        return token.text.empty() || except(read_char(token.text.data()).code);
      });
    // With no match, a split leaves its one pre-token as it is.
    const Regex* const regex = isolating_regex(step);
    const std::u32string firsts = regex ? regex->first_characters(8) : U"";
    return !firsts.empty() && std::ranges::all_of(firsts, [&](char32_t code) { return except(code); });
  }

  bool inserts(std::string_view text) {
    inserted_ += text;
    same_ends_ = false;
    return true;
  }

  // Makes an exception of the character. Returns false if a step could produce it or strip it.
  bool except(char32_t code) {
    if (std::ranges::count(result_.exceptions, code) == 0) result_.exceptions.push_back(code);
    std::string text;
    append_char(text, code);
    const bool may_come_from_case = code >= 0x80 || is_ascii_letter(code);
    return !(recased_ && may_come_from_case) && !unicode::is_python_space(code) && inserted_.find(text) == text.npos;
  }

  CharwiseSteps result_;
  bool same_ends_ = true;  // no step has added, dropped or replaced whitespace, or any other character
  bool recased_ = false;
  std::string inserted_;
};

std::optional<CharwiseSteps> charwise_steps(const spec::Spec& spec) {
  const bool model_is_charwise = holds_alternative<spec::Characters>(spec.segmenter) && !spec.unknown.fuse &&
                                 std::ranges::count(spec.pieces->kinds, Kind::kUserDefined) == 0;
  return model_is_charwise ? CharwiseAnalysis::of(spec.steps) : std::nullopt;
}

// Whether all that the step does to words with single spaces between them is to put one in front.
// `compact` says that it would write `▁` as a space.
bool only_prefixes_a_space(const spec::Step& step, bool compact) {
  if (const auto* normalize = get_if<spec::PieceNormalize>(&step)) {
    return normalize->charsmap.empty() && normalize->keep.empty() && normalize->add_dummy_prefix &&
           !normalize->whitespace_as_suffix && (compact || !normalize->escape_whitespaces);
  }
  const auto* marking = get_if<spec::MarkSpaces>(&step);
  const auto* prepend = get_if<spec::Prepend>(&step);
  return (prepend && prepend->text == " ") ||
         (marking && marking->prepend != spec::MarkSpaces::kNever && (compact || marking->marker == " "));
}

// The characters that get a space on each side, if the steps leave one space before every word and otherwise map
// single characters. The text on each side of such a character is then normalized as it would be alone.
CodeRanges isolated_characters(Steps steps, bool compact) {
  if (steps.empty() || !only_prefixes_a_space(steps.back(), compact)) return {};
  CodeRanges ranges;
  bool squeezed = false;
  for (const spec::Step& step : steps.first(steps.size() - 1)) {
    if (const auto* rule = get_if<spec::CharRule>(&step)) {
      ranges.insert(ranges.end(), rule->ranges.begin(), rule->ranges.end());
      squeezed = squeezed && rule->changes_case();
    } else if (holds_alternative<spec::Squeeze>(step)) {
      squeezed = true;
    } else {
      return {};
    }
  }
  return squeezed ? ranges : CodeRanges{};
}

bool cuts_before_marks(const spec::Step& step) {
  const auto* split = get_if<spec::Split>(&step);
  return split && split->pattern.is(kSpaceMark) && split->behavior == spec::Split::kMergedWithNext && !split->invert;
}

// Unknown words fuse across a last cut before each `▁`, so a word model must make that cut itself.
bool model_cuts_at_marks(const spec::Spec& spec) {
  return holds_alternative<spec::Words>(spec.segmenter) && spec.unknown.fuse && !spec.steps.empty() &&
         cuts_before_marks(spec.steps.back());
}

}  // namespace

Plan make_plan(const spec::Spec& spec, FastPaths allowed) {
  FastPaths paths;
  const auto take = [&](FastPath path, bool holds) { return bool(paths[path] = allowed[path] && holds); };
  const bool cuts_at_marks = model_cuts_at_marks(spec);
  const Steps steps = Steps(spec.steps).first(spec.steps.size() - cuts_at_marks);

  take(kAvx512, take(kAvx2, has_avx2()) && has_avx512());
  take(kFusedRules, has_rules_to_fuse(steps));
  take(kShardText, splits_at_word_gaps(steps));
  const bool compact = take(kCompactMarker, marking_step(steps) && marker_is_ordinary(spec));
  take(kBitmaskSplit, std::ranges::any_of(steps, splits_by_bitmask) || (compact && cuts_before_marks(steps.back())));

  Segmenter segmenter(spec, {.compact = compact, .cuts_at_marks = cuts_at_marks});
  const bool cached = take(kWordCache, true);
  std::optional<LateMerges> late;
  std::optional<Segmenter> early;
  if (cached && allowed[kLateMerges] && allowed[kWordSplit] && std::ranges::none_of(steps, breaks_at_gaps) &&
      segmenter.model().boundaries())
    late = LateMerges::of(spec);
  if (take(kLateMerges, late.has_value())) early.emplace(late->early, Segmenter::Options{});
  const Model& cached_model = (early ? *early : segmenter).model();
  const Model::Traits& model = cached_model.traits();
  const Boundaries* const boundaries = cached_model.boundaries();

  const bool gets_words = holds_alternative<spec::Characters>(spec.segmenter) ||
                          (!steps.empty() && holds_alternative<spec::Split>(steps.back()) && !late);
  const bool word_split = take(kWordSplit, cached && !gets_words && boundaries && boundaries->at_spaces() &&
                                               segmenter.boundaries_always_hold() && !model.takes_whole_spans);
  take(kPartSplit, cached && boundaries && boundaries->inside_words());
  take(kInterleave, cached && model.interleaves && segmenter.pieces_are_ids());

  // A thread has one CharCache, so at most one of these two is taken.
  std::optional<CharwiseSteps> charwise = charwise_steps(spec);
  CodeRanges isolated = isolated_characters(steps, compact);
  if (!take(kDirectChars, cached && charwise.has_value()))
    take(kDirectCjk, !late && !isolated.empty() && word_split && boundaries->at_every_space());
  take(kQueueTexts, cached && !paths[kDirectChars] && !paths[kDirectCjk] && !late);

  return {paths,    steps.size(),    std::move(segmenter), charwise.value_or(CharwiseSteps{}),
          isolated, std::move(late), std::move(early)};
}

}  // namespace vocable
