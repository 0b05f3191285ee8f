#include "decode/decoder.h"

#include <algorithm>

#include "base/errors.h"
#include "steps/steps.h"

namespace vocable {

namespace {

CodeRanges unspaced_ranges_of(const spec::Spec& spec) {
  CodeRanges ranges;
  for (const spec::Step& step : spec.steps) {
    if (const auto* rule = std::get_if<spec::CharRule>(&step))
      ranges.insert(ranges.end(), rule->ranges.begin(), rule->ranges.end());
  }
  const spec::Decoder& rules = spec.decoder;
  const bool adds_spaces = !rules.separator.empty() || rules.continuation || !rules.word_end.empty();
  // A standalone symbol table counts too, because speech recipes put spaces into Chinese text before they train.
  const CodeRanges& cjk = unspaced_scripts()[kChineseAndJapanese];
  if (!ranges.empty() || adds_spaces || std::holds_alternative<spec::DecodeOnly>(spec.segmenter))
    ranges.insert(ranges.begin(), cjk.begin(), cjk.end());
  return ranges;
}

}  // namespace

const std::vector<CodeRanges>& unspaced_scripts() {
  static const CodeRanges cjk = {{0x2E80, 0x2FFF}, {0x3001, 0x312F},  {0x3190, 0x9FFF}, {0xF900, 0xFAFF},
                                 {0xFE30, 0xFE4F}, {0xFF01, 0xFF0F},  {0xFF1A, 0xFF20}, {0xFF3B, 0xFF40},
                                 {0xFF5B, 0xFF9F}, {0x20000, 0x3FFFF}};
  static const std::vector<CodeRanges> groups = {
      cjk,
      // Thai and Lao, Myanmar, Khmer, and the two extensions of Myanmar.
      {{0x0E00, 0x0EFF}, {0x1000, 0x109F}, {0x1780, 0x17FF}, {0xA9E0, 0xA9FF}, {0xAA60, 0xAA7F}},
      {{0x0F00, 0x0FFF}, {0xA000, 0xA4CF}}};  // Tibetan and Yi
  return groups;
}

Decoder::Decoder(const spec::Spec& spec)
    : tokens_(in_field([] { return "decoder"; },
                       [&] {
                         // Paraformer's filter takes each token as it is spelled.
                         return TokenTable(spec.vocabulary, spec.decoder.paraformer ? spec::Decoder{} : spec.decoder,
                                           spec.special);
                       })),
      unknown_(spec.unknown.id),
      errors_(spec.decoder.broken == spec::Decoder::Broken::kIgnore ? Errors::kIgnore : Errors::kReplace),
      paraformer_(spec.decoder.paraformer),
      funasr_(spec.decoder.funasr),
      strips_(spec.decoder.strip || paraformer_),
      keeps_marks_(
          !spec.vocabulary->on_bytes() &&
          std::ranges::none_of(spec.decoder.replace,
                               [](const auto& rule) { return rule.first == kSpaceMark && rule.second == " "; })),
      unspaced_ranges_(unspaced_ranges_of(spec)),
      vocabulary_(spec.vocabulary),
      rules_(spec.decoder),
      marks_open_words_(!std::holds_alternative<spec::Characters>(spec.segmenter) &&
                        std::ranges::none_of(spec.steps, [](const spec::Step& step) {
                          const auto* normalize = std::get_if<spec::PieceNormalize>(&step);
                          return normalize && normalize->whitespace_as_suffix;
                        })) {
  for (const auto& [role, id] : spec.roles) {
    role_ids_.push_back(id);
    if (role == "blank") blank_ = id;
  }
  if (!unspaced_ranges_.empty()) unspaced_.emplace(unspaced_ranges_);
  if (!spec.decoder.attach.empty()) attached_.emplace(spec.decoder.attach);
  if (!spec.decoder.denormalize) return;
  denormalizer_.emplace().add(in_field([] { return "decoder.denormalize"; },
                                       [&] { return make_piece_normalize(*spec.decoder.denormalize, false); }));
}

std::string Decoder::denormalized(std::string text) const {
  if (!denormalizer_) return text;
  std::string joined;
  for (const std::string& span : collect_spans(*denormalizer_, {text.data(), text.size(), 0}, {})) joined += span;
  return joined;
}

std::string Decoder::running_text(Id id) const {
  if (has_role(id)) return {};
  if (id == unknown_) return std::string(kReplacement);
  if (tokens_.is_special(id)) return {};
  const std::string text(tokens_.text(id));
  if (paraformer_ && text.ends_with("@@")) return text.substr(0, text.size() - 2);
  const bool is_number = !text.empty() && text[0] >= '0' && text[0] <= '9';  // which Paraformer joins, as Chinese
  return tokens_.ends_word(id) || (paraformer_ && !text.empty() && !is_number) ? text + ' ' : text;
}

DecodeStream::DecodeStream(const Decoder& decoder, const DecodeOptions& options)
    : decoder_(&decoder),
      natural_spacing_(options.natural_spacing),
      only_joins_(decoder.only_joins(options)),
      options_(options.skip_special + 2 * (options.errors ? 1 + unsigned(*options.errors) : 0)),
      joiner_(decoder.tokens_, options.skip_special, !options.errors),
      utf8_(options.errors.value_or(decoder.errors_)),
      paraformer_(decoder.funasr_) {}

void DecodeStream::push(std::span<const Id> ids, Buffer<char>& bytes, std::string& out) {
  const std::size_t at_once = decoder_->paraformer_ ? 1 : ids.size();
  for (; !ids.empty(); ids = ids.subspan(at_once)) {
    bytes.clear();
    joiner_.push(ids.first(at_once), bytes);
    if (!bytes.empty()) filter(bytes, false, out);
  }
}

void DecodeStream::push_spelled(std::string_view token, Buffer<char>& bytes, std::string& out) {
  bytes.clear();
  joiner_.push_spelled(token, bytes);
  filter(bytes, false, out);
}

void DecodeStream::finish(Buffer<char>& bytes, std::string& out) {
  bytes.clear();
  joiner_.finish(bytes);
  filter(bytes, true, out);
}

void DecodeStream::filter(Buffer<char>& bytes, bool final, std::string& out) {
  const Decoder& decoder = *decoder_;
  std::string text(bytes.begin(), bytes.end());
  utf8_.feed(text, final);
  if (decoder.paraformer_) paraformer_.feed(text, final);
  if (natural_spacing_ && decoder.keeps_marks_) text = replace_all(text, kSpaceMark, " ");
  if (decoder.attached_) attach_.feed(*decoder.attached_, text, final);
  if (decoder.strips_) strip_.feed(text);
  if (decoder.denormalizer_) denormalize(text, final);
  if (natural_spacing_ && decoder.unspaced_) spacing_.feed(*decoder.unspaced_, text, final);
  out.empty() ? void(out = std::move(text)) : void(out += text);
}

// A character map matches across any place, so it needs the whole text.
void DecodeStream::denormalize(std::string& text, bool final) {
  to_denormalize_ += std::exchange(text, {});
  if (!final) return;
  for (std::size_t at = 0; at < to_denormalize_.size(); at += char_size(to_denormalize_[at])) {
    if (is_surrogate(read_char(&to_denormalize_[at]).code)) to_denormalize_.replace(at, 3, kReplacement);
  }
  text = decoder_->denormalized(to_denormalize_);
}

}  // namespace vocable
