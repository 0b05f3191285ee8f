#include "decode/joiner.h"

#include <algorithm>

#include "base/errors.h"
#include "spec/lead_replacer.h"

namespace vocable {

using Lead = spec::Decoder::Lead;

namespace {
constexpr std::size_t kMaxTextBytesOfToken = 0xFFFF, kMaxTableBytes = 1 << 30;
}  // namespace

TokenTable::TokenTable(SharedVocabulary vocabulary, spec::Decoder rules, const std::vector<Id>& special)
    : vocabulary_(std::move(vocabulary)),
      rules_(std::move(rules)),
      size_(std::size_t(vocabulary_->size())),
      table_(size_ + 2) {
  const bool only_replaces = rules_.separator.empty() && !rules_.continuation && rules_.word_end.empty() &&
                             rules_.respell.empty() && rules_.replace.size() <= 1;
  const auto [from, to] = rules_.replace.empty() ? std::pair<std::string, std::string>() : rules_.replace[0];
  const LeadReplacer replacer(from, to);
  const LeadReplacer marked(vocabulary_->on_bytes() ? " " : kSpaceMark, "");
  std::string rewritten;
  long_texts_.room(vocabulary_->tokens.blob().size());
  for (Id id = 0; id < vocabulary_->size(); ++id) {
    char* text = long_texts_.room(LeadReplacer::kRoom);
    const bool is_plain = only_replaces && vocabulary_->kinds[id] == Kind::kNormal;
    std::optional<std::size_t> size = is_plain ? replacer.write(vocabulary_->tokens, id, from[0], text) : std::nullopt;
    std::uint16_t flags = size ? kAny | kLeadingMark * marked.leads((*vocabulary_)[id]) : 0;
    if (!size) {
      rewritten.clear();
      flags = rewrite(id, false, rewritten);
      size = rewritten.copy(text = long_texts_.room(rewritten.size()), rewritten.size());
    }
    if (*size > kMaxTextBytesOfToken || long_texts_.size() > kMaxTableBytes)
      throw LimitError("the decoder's rules make tokens too long");
    // With no branch: a long text stays where it was written, and its offset takes the place of its start.
    Entry& entry = table_[id];
    const std::uint32_t is_long = 0u - (*size > sizeof entry.text),
                        start = (std::uint32_t(long_texts_.size()) & is_long) | (load<std::uint32_t>(text) & ~is_long);
    std::memcpy(entry.text, text, sizeof entry.text);
    std::memcpy(entry.text, &start, sizeof start);
    entry.size = std::uint16_t(*size);
    entry.flags = std::uint16_t(flags | (*size > kCopyBytes ? kLong : 0));
    long_texts_.grow_to(text + (*size & is_long));
  }
  first_gap_ = std::size_t(std::ranges::find(vocabulary_->kinds, Kind::kGap) - vocabulary_->kinds.begin());
  for (const Id id : special) table_[id].flags |= kSpecial;
}

std::uint8_t TokenTable::rewrite(Id id, bool is_first, std::string& out) const {
  const Kind kind = vocabulary_->kinds[id];
  const std::string_view token = (*vocabulary_)[id];
  if (kind == Kind::kGap) return kAny | kGap;
  if (kind == Kind::kControl) return kAny | kHidden;
  if (kind == Kind::kByte && rules_.byte_tokens) {
    out += char(byte_of(token));
    return kAny | kByte;
  }
  if (kind == Kind::kUnknown && rules_.unknown_text) {
    out.append(is_first ? "" : rules_.separator).append(*rules_.unknown_text);
    return kAny;
  }
  const auto respelled = rules_.respell.find(id);
  return rewrite(respelled != rules_.respell.end() ? respelled->second : token, is_first, out);
}

std::uint8_t TokenTable::rewrite(std::string_view token, bool is_first, std::string& out) const {
  std::uint8_t flags = kAny;
  if (token.starts_with(vocabulary_->on_bytes() ? " " : kSpaceMark)) flags |= kLeadingMark;
  if (!is_first) out += rules_.separator;
  const std::size_t start = out.size();
  if (rules_.continuation && !is_first) {
    token.starts_with(*rules_.continuation) ? token.remove_prefix(rules_.continuation->size()) : out.push_back(' ');
  }
  if (!rules_.word_end.empty() && token.ends_with(rules_.word_end)) {
    token.remove_suffix(rules_.word_end.size());
    flags |= kEndsWord;
  }
  out += token;
  for (const auto& [from, with] : rules_.replace) {
    if (out.size() - start < from.size()) continue;
    const std::string_view to = is_first && rules_.lead == Lead::kFirstToken ? std::string_view() : with;
    for (std::size_t at = start; (at = out.find(from, at)) != out.npos; at += to.size()) {
      out.replace(at, from.size(), to);
      if (out.size() - start > kMaxTextBytesOfToken && to.size() > from.size())
        throw LimitError("the decoder's rules make a token too long");
    }
  }
  return flags;
}

// The flags of the tokens that need more than a copy, as things stand.
std::uint16_t Joiner::slow_flags() const {
  if (!is_steady()) return TokenTable::kAny;
  return std::uint16_t(TokenTable::kLong | TokenTable::kEndsWord | (skip_special_ ? TokenTable::kSpecial : 0) |
                       (repairs_ ? TokenTable::kByte : 0));
}

void Joiner::push(std::span<const Id> ids, Buffer<char>& out) {
  const TokenTable::Entry* const table = tokens_->table_.data();
  const char* const long_texts = tokens_->long_texts_.data();
  for (std::size_t i = 0; i < ids.size();) {
    const std::uint16_t flags = slow_flags();
    const std::size_t stop = std::min(ids.size(), i + 1024);
    char* at = out.room((stop - i) * TokenTable::kCopyBytes);
    for (; i < stop; ++i) {
      const TokenTable::Entry& entry = table[ids[i]];
      if (entry.flags & flags) break;
      constexpr std::size_t kHalf = TokenTable::kCopyBytes / 2;
      const char* const text = entry.text_in(long_texts);
      const std::size_t size = entry.size, rest = std::max(size, kHalf) - kHalf;  // a short one touches no more memory
      std::memcpy(at, text, kHalf);
      std::memcpy(at + rest, text + rest, kHalf);
      at += size;
    }
    out.grow_to(at);
    if (i < stop) push_one(ids[i++], out);
  }
}

void Joiner::push_one(Id id, Buffer<char>& out) {
  const spec::Decoder& rules = tokens_->rules_;
  const TokenTable::Entry entry = tokens_->table_[id];
  const bool repeats = std::exchange(previous_, id) == id && rules.collapse_repeats;
  if (repeats || (skip_special_ && entry.flags & TokenTable::kSpecial)) return;
  std::string_view text = tokens_->text(id);
  if (entry.flags & TokenTable::kByte && repairs_) {
    is_first_ = false;
    bytes_ += text;
    return release_bytes(false, out);
  }
  release_bytes(true, out);
  if (entry.flags & TokenTable::kHidden) return;
  std::string first;
  if (is_first_ && (rules.continuation || rules.lead == Lead::kFirstToken || !rules.separator.empty())) {
    tokens_->rewrite(id, true, first);
    text = first;
  }
  write_token(text, entry.flags, out);
}

void Joiner::push_spelled(std::string_view token, Buffer<char>& out) {
  previous_ = kNoId;
  release_bytes(true, out);
  std::string text;
  const std::uint8_t flags = tokens_->rewrite(token, is_first_, text);
  write_token(text, flags, out);
}

void Joiner::write_token(std::string_view text, std::uint16_t flags, Buffer<char>& out) {
  const Lead lead = tokens_->rules_.lead;
  if (is_blank_ && flags & TokenTable::kLeadingMark && text.starts_with(' ') &&
      (lead == Lead::kMarks || lead == Lead::kOneMark)) {
    text.remove_prefix(1);
    is_blank_ = lead == Lead::kMarks;
  }
  if (owes_space_) write(" ", out);
  write(text, out);
  owes_space_ = flags & TokenTable::kEndsWord;
  is_first_ = false;
}

void Joiner::write(std::string_view text, Buffer<char>& out) {
  if (text.empty()) return;
  if (is_blank_ && text[0] == ' ' && tokens_->rules_.lead == Lead::kOneSpace) text.remove_prefix(1);
  is_blank_ = false;
  out.append(text.data(), text.size());
}

void Joiner::release_bytes(bool run_ended, Buffer<char>& out) {
  const bool by_run = tokens_->rules_.broken == spec::Decoder::Broken::kRun;
  if (bytes_.empty() || (by_run && !run_ended)) return;
  std::string_view rest = bytes_;
  const bool all_bad = by_run && !is_utf8(rest);
  while (!rest.empty()) {
    const std::uint32_t size = all_bad ? 0 : valid_char_size(rest);
    const bool may_complete =
        rest.size() < char_size(rest[0]) && std::all_of(rest.begin() + 1, rest.end(), is_continuation);
    if (may_complete && !run_ended) break;
    write(size != 0 ? rest.substr(0, size) : kReplacement, out);
    rest.remove_prefix(std::max(size, 1u));
  }
  bytes_.erase(0, bytes_.size() - rest.size());
}

}  // namespace vocable
