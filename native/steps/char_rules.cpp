// Case, clean-up, CJK spacing and squeezing. A run of them is one pass, by tables that the plain rules fill.
#include <array>
#include <optional>

#include "base/hash.h"
#include "base/vectors.h"
#include "steps/steps.h"
#include "steps/writer.h"
#include "text/unicode.h"
#include "text/utf8_set.h"

namespace vocable {

namespace {

using spec::CharRule;

constexpr char32_t kCapitalSigma = 0x3A3, kFinalSigma = 0x3C2;

bool nmt_drops(char32_t c) {
  return (c >= 1 && c <= 8) || c == 0x0B || (c >= 0x0E && c <= 0x1F) || c == 0x7F || c == 0x8F || c == 0x9F;
}

bool nmt_blanks(char32_t c) {
  return c == '\t' || c == '\n' || c == '\f' || c == '\r' || c == 0x1680 || (c >= 0x200B && c <= 0x200F) ||
         c == 0x2028 || c == 0x2029 || c == 0x2581 || c == 0xFEFF || c == 0xFFFD;
}

class CharRules final : public Step {
 public:
  CharRules(std::span<const spec::Step> steps, bool avx2)
      : squeeze_(std::holds_alternative<spec::Squeeze>(steps.back())), avx2_(avx2) {
    for (const spec::Step& step : steps.first(steps.size() - squeeze_)) {
      const auto& [kind, ranges] = std::get<CharRule>(step);
      rules_.push_back({kind, kind == CharRule::kSpaceAround ? std::optional(CharSet(ranges)) : std::nullopt});
    }
    for (char32_t code = 0; code < actions_.size(); ++code) actions_[code] = action_for(code);
    for (std::size_t block = 0; block < spaced_blocks_.size(); ++block) {
      spaced_blocks_[block] = std::ranges::count(std::span(actions_).subspan(64 * block, 64), kAddSpaces) == 64;
    }
    for (char32_t code = 0; code < ascii_.size(); ++code) {
      const std::u32string result = apply(code);
      ascii_[code] = result.size() != 1 || result[0] >= 0x80 ? kNotAscii : squeezes(result[0]) ? ' ' : Byte(result[0]);
    }
    for (const Recase recase : {Recase{'a', 26}, Recase{'A', 26}, Recase{0, 0}}) {
      bool agrees = !squeeze_;
      for (Byte code = ' '; code <= '~'; ++code) agrees = agrees && ascii_[code] == recase(code);
      if (agrees) vectorized_.emplace(recase, Utf8Set([this](char32_t code) { return actions_[code] == kKeep; }));
    }
  }

  void run(const Span& span, const Next& next) const override {
    Writer writer(span, next);
    const bool continues = next.continues(span);
    for (std::size_t at = 0; at < span.text.size();) {
      if (!span.origins && !continues) at = write_simple(span.text, at, writer.raw());
      if (at < span.text.size()) at = write_one(span.text, at, continues, writer);
    }
    if (squeeze_ && writer.text().ends_with(' ')) writer.drop_last(1);
    writer.finish();
  }

 private:
  struct Rule {
    CharRule::Kind kind;
    std::optional<CharSet> set;
  };
  struct Recase {
    Byte first, count;  // the letters that change
    Byte operator()(Byte byte) const { return Byte(byte ^ (Byte(byte - first) < count ? 0x20 : 0)); }
  };
  enum Effect : std::uint8_t { kKeep, kAddSpaces, kBlank, kDrop, kRecase };
  static constexpr Byte kNotAscii = 0x80;
  static constexpr std::size_t kStride = 1 << 16;  // bytes between two looks at the budget and at Ctrl-C

  bool squeezes(char32_t code) const { return squeeze_ && unicode::is_python_space(code); }

  Effect effect(const Rule& rule, char32_t c) const {
    switch (rule.kind) {
      case CharRule::kUpper: return flags_(c) & unicode::kHasUpper ? kRecase : kKeep;
      case CharRule::kLower:
      case CharRule::kLowerEach: return flags_(c) & unicode::kHasLower ? kRecase : kKeep;
      case CharRule::kBert:
        if (c == 0xFFFD || (flags_(c) & unicode::kOldOther && c != '\t' && c != '\n' && c != '\r')) return kDrop;
        return unicode::is_space(c) ? kBlank : kKeep;
      case CharRule::kNonspacingMarks: return flags_(c) & unicode::kOldNonspacing ? kDrop : kKeep;
      case CharRule::kMarks: return flags_(c) & unicode::kOldMark ? kDrop : kKeep;
      case CharRule::kNmt: return nmt_drops(c) ? kDrop : nmt_blanks(c) ? kBlank : kKeep;
      case CharRule::kSpaceAround: return rule.set->contains(c) ? kAddSpaces : kKeep;
    }
    return kKeep;
  }

  // kKeep or kAddSpaces where that is all the rules do to the character; otherwise kRecase.
  Effect action_for(char32_t code) const {
    Effect action = squeezes(code) ? kRecase : kKeep;
    for (const Rule& rule : rules_) {
      const Effect next = effect(rule, code);
      if (next != kKeep)
        action = action == kKeep && next == kAddSpaces && &rule == &rules_.back() ? kAddSpaces : kRecase;
    }
    return action;
  }

  void append_mapped(std::size_t first_rule, char32_t code, std::u32string& out) const {
    if (out.size() > 256) throw LimitError("normalizing makes one character over 256 long");
    std::size_t i = first_rule;
    Effect found = kKeep;
    while (i < rules_.size() && (found = effect(rules_[i], code)) == kKeep) ++i;
    if (found == kKeep) return out.push_back(code);
    const std::size_t start = out.size();
    if (found == kAddSpaces) out += {U' ', code, U' '};
    if (found == kBlank) out += U' ';
    if (found == kRecase)
      (rules_[i].kind == CharRule::kUpper ? unicode::append_upper : unicode::append_lower)(code, out);
    if (i + 1 == rules_.size()) return;
    const std::u32string parts = out.substr(start);
    out.resize(start);
    for (const char32_t part : parts) append_mapped(i + 1, part, out);
  }

  std::u32string apply(char32_t code) const {
    std::u32string result;
    append_mapped(0, code, result);
    return result;
  }

  // The Unicode Standard, section 3.13: after a cased letter and not before one.
  bool is_final_sigma(std::string_view text, std::size_t begin, std::size_t end) const {
    Char c{};
    while (begin > 0 && flags_((c = read_char_before(&text[begin])).code) & unicode::kCaseIgnorable) begin -= c.size;
    if (begin == 0 || !(flags_(c.code) & unicode::kCased)) return false;
    while (end < text.size() && flags_((c = read_char(&text[end])).code) & unicode::kCaseIgnorable) end += c.size;
    return end == text.size() || !(flags_(c.code) & unicode::kCased);
  }

  // The general way, for the character at `at`. Returns its end.
  std::size_t write_one(std::string_view text, std::size_t at, bool continues, Writer& writer) const {
    Char c = read_char(text.data() + at);
    const std::size_t end = at + c.size;
    const bool minds_sigma = c.code == kCapitalSigma && !rules_.empty() && rules_[0].kind == CharRule::kLower;
    const std::u32string result = apply(minds_sigma && is_final_sigma(text, at, end) ? kFinalSigma : c.code);
    for (std::size_t i = 0; i < result.size(); ++i) {
      const bool blank = squeezes(result[i]);
      if (blank && (writer.text().empty() ? !continues : writer.text().back() == ' ')) continue;
      const bool added = result[i] == ' ' && result.size() > 1 && !writer.follows_tokenizers();
      writer.put(blank ? U' ' : result[i], added && i != 0 ? end : at, added && i == 0 ? at : end);
    }
    return end;
  }

  // Whether the character has three bytes, and gets a space on each side like all 64 that share its first two.
  bool is_spaced_cjk(const char* at) const {
    return Byte(at[0]) >> 4 == 0xE && spaced_blocks_[(at[0] & 0x0F) << 6 | (at[1] & 0x3F)];
  }

  // Writes 64 bytes, in a loop that compilers vectorize. Returns how many of the first need no more than that.
  template <class Block>
  std::size_t write_block(const char* at, std::size_t left, char* __restrict out) const {
    const Recase recase = vectorized_->first;
    for (int i = 0; i < 64; ++i) out[i] = char(recase(Byte(at[i])));
    const Block block(at);
    if (left >= 64 && ~block.between(' ', '~') == 0) return 64;
    const std::uint64_t known = low_bits(std::min<std::size_t>(left, 61));  // so that the last character is whole
    std::uint64_t stops = ~block.between(' ', '~') | ~known;
    if (block.non_ascii() & known) {
      const std::uint64_t leads = block.between(0xC0, 0xF7);
      stops &= ~(vectorized_->second.among(at, leads & known) | (block.non_ascii() & ~leads));
    }
    return std::min<std::size_t>(std::countr_zero(stops), left);
  }

  // Writes characters for as long as the tables say all there is to do. Returns where it stopped.
  std::size_t write_simple(std::string_view text, std::size_t from, Buffer<char>& buffer) const {
    const char* at = text.data() + from;
    const char* const end = at + std::min(text.size() - from, kStride);
    const bool squeeze = squeeze_;
    bool drop_space = squeeze && (buffer.empty() || buffer.back() == ' ');
    char* out = buffer.room(2 * std::size_t(end - at));
    while (at < end) {
      if (Byte(*at) < 0x80) {
        const Byte mapped = ascii_[Byte(*at)];
        if (mapped == kNotAscii) break;
        if (vectorized_ && *at >= ' ' && *at <= '~' && !is_spaced_cjk(at + 1)) {
          const std::size_t count = with_vectors(avx2_, [=, this](auto vectors) {
            const char* next = at;
            for (std::size_t size = 64; size == 64 && next < end; next += size)
              size = write_block<typename decltype(vectors)::Block>(next, std::size_t(text.data() + text.size() - next),
                                                                    out + (next - at));
            return std::size_t(next - at);
          });
          at += count;
          out += count;
          continue;
        }
        const bool is_squeezed = squeeze & (mapped == ' ');
        *out = char(mapped);
        out += !(is_squeezed & drop_space);
        drop_space = is_squeezed;
        ++at;
        continue;
      }
      if (squeeze && is_spaced_cjk(at)) {
        *out = ' ';
        for (out += !drop_space; at < end && is_spaced_cjk(at); at += 3, out += 4) {
          const std::uint32_t bytes = (load<std::uint32_t>(at) & 0xFFFFFF) | ' ' << 24;
          std::memcpy(out, &bytes, 4);
        }
        drop_space = true;
        continue;
      }
      const Char c = read_char(at);
      const Effect action = c.code < actions_.size() ? actions_[c.code] : action_for(c.code);
      if (action == kRecase) break;
      const bool spaced = action == kAddSpaces;
      *out = ' ';
      out += spaced & !drop_space;
      std::memcpy(out, at, 4);
      out += c.size;
      *out = ' ';
      out += spaced;
      drop_space = spaced & squeeze;
      at += c.size;
    }
    buffer.grow_to(out);
    return std::size_t(at - text.data());
  }

  const unicode::Flags& flags_ = unicode::flags();
  std::vector<Rule> rules_;
  bool squeeze_, avx2_;
  std::array<Byte, 0x80> ascii_{};
  // Where the rules at most change the case of printable ASCII: how, and which other characters they leave alone.
  std::optional<std::pair<Recase, Utf8Set>> vectorized_;
  std::array<Effect, 0x10000> actions_{};
  std::array<bool, 0x10000 / 64> spaced_blocks_{};
};

}  // namespace

std::unique_ptr<Step> make_char_rules(std::span<const spec::Step> rules, bool avx2) {
  return std::make_unique<CharRules>(rules, avx2);
}

}  // namespace vocable
