// Protect: the steps that find tokens which are matched whole.
#include <array>

#include "base/simd.h"
#include "steps/steps.h"
#include "text/trie.h"
#include "text/unicode.h"

namespace vocable {

namespace {

using spec::ProtectedToken;

constexpr std::size_t kPollEvery = 1 << 12;  // tokens

class Protect final : public Step {
 public:
  explicit Protect(const spec::Protect& step) : tokens_(step.tokens), trie_(entries(), true), whole_(step.whole) {
    for (const ProtectedToken& token : tokens_) {
      if (token.text.empty()) continue;
      starts_[Byte(token.text[0])] = true;
      only_start_ = token.text[0];
      all_special_ = all_special_ && token.special;
    }
    has_one_start_ = std::count(starts_.begin(), starts_.end(), true) == 1;
  }

  bool cuts() const override { return !whole_; }
  bool only_seeks_special() const override { return all_special_; }

  void run(const Span& span, const Next& next) const override {
    const AllowedSpecial allowed = next.options().allow_special;
    const auto is_allowed = [&](const ProtectedToken& token, std::size_t at) {
      return !token.special || allowed.has(token.text, span.slice(at, at + token.text.size()));
    };
    if (all_special_ && !allowed.any()) return next.span(span);
    const std::string_view text = span.text;
    if (whole_) {
      const Trie::Match match = trie_.longest(text);
      const bool is_token = match.size == text.size() && is_allowed(tokens_[match.id], 0);
      return is_token ? next.token(tokens_[match.id].id, span) : next.span(span);
    }

    std::size_t done = 0, tries = 0;
    for (std::size_t at = 0; (at = find_start(text, at)) < text.size();) {
      if (++tries % kPollEvery == 0) next.poll();
      const Trie::Match match = trie_.longest(text.substr(at));
      const ProtectedToken* token = match.id == kNoId ? nullptr : &tokens_[match.id];
      std::size_t begin = at, end = at + match.size;
      if (token && !is_allowed(*token, at)) {
        at = end;  // plain text, and no other token is sought inside it
      } else if (!token || (token->single_word && touches_word(text, begin, end))) {
        ++at;
      } else {
        for (Char c; token->lstrip && begin > done && unicode::is_space((c = read_char_before(&text[begin])).code);)
          begin -= c.size;
        for (Char c; token->rstrip && end < text.size() && unicode::is_space((c = read_char(&text[end])).code);)
          end += c.size;
        next.span(span.slice(done, begin));
        next.token(token->id, span.slice(begin, end));
        done = at = end;
      }
    }
    next.span(span.slice(done, text.size()));
  }

 private:
  std::vector<Trie::Entry> entries() const {
    std::vector<Trie::Entry> listed;
    for (const ProtectedToken& token : tokens_) listed.push_back({token.text, Id(listed.size())});
    return listed;
  }

  std::size_t find_start(std::string_view text, std::size_t at) const {
    if (has_one_start_) return text.find(only_start_, at);
    while (at < text.size() && !starts_[Byte(text[at])]) ++at;
    return at;
  }

  bool touches_word(std::string_view text, std::size_t begin, std::size_t end) const {
    return (begin > 0 && flags_(read_char_before(&text[begin]).code) & unicode::kWord) ||
           (end < text.size() && flags_(read_char(&text[end]).code) & unicode::kWord);
  }

  std::vector<ProtectedToken> tokens_;
  Trie trie_;
  bool whole_;
  std::array<bool, 256> starts_{};
  char only_start_ = 0;
  bool has_one_start_ = false;
  bool all_special_ = true;
  const unicode::Flags& flags_ = unicode::flags();
};

class ProtectCharacters final : public Step {
 public:
  ProtectCharacters(const CodeRanges& ranges, const Vocabulary& vocabulary)
      : set_(ranges), has_ascii_(std::ranges::any_of(ranges, [](auto range) { return range.first < 0x80; })) {
    for (Id id = 0; id < vocabulary.size(); ++id) {
      const std::string_view token = vocabulary[id];
      if (token.empty() || valid_char_size(token) != token.size() || vocabulary.kinds[id] == Kind::kGap) continue;
      Id& known = ids_.at(read_char(token.data()).code);
      if (known == kNoId || vocabulary.kinds[id] != Kind::kUnused) known = id;
    }
  }

  bool cuts() const override { return true; }

  void run(const Span& span, const Next& next) const override {
    std::size_t done = 0, found = 0;
    for (std::size_t at = 0; at < span.text.size();) {
      if (Byte(span.text[at]) < 0x80 && !has_ascii_) {
        at += std::countr_zero(Block(&span.text[at]).non_ascii());
        continue;
      }
      const Char c = read_char(span.text.data() + at);
      if (set_.contains(c.code)) {
        if (++found % kPollEvery == 0) next.poll();
        if (done != at) next.span(span.slice(done, at));
        done = at + c.size;
        next.token(ids_[c.code], span.slice(at, done));
      }
      at += c.size;
    }
    next.span(span.slice(done, span.text.size()));
  }

 private:
  CharSet set_;
  bool has_ascii_;
  CharTable<Id> ids_{kNoId};
};

}  // namespace

std::unique_ptr<Step> make_protect(const spec::Protect& protect) { return std::make_unique<Protect>(protect); }

std::unique_ptr<Step> make_protect_characters(const CodeRanges& ranges, const Vocabulary& vocabulary) {
  return std::make_unique<ProtectCharacters>(ranges, vocabulary);
}

}  // namespace vocable
