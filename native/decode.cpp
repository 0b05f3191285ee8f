#include "decode.h"

#include <algorithm>

#include "errors.h"

namespace vocable {

using Lead = DecodeRules::Lead;
using Repair = DecodeRules::Repair;

namespace {
constexpr std::size_t kMaxTextBytesOfToken = 0xFFFF, kMaxTableBytes = 1 << 30;
constexpr std::size_t kCopyBytes = 16;
}  // namespace

Decoder::Decoder(SharedVocabulary vocabulary, DecodeRules rules, const std::vector<Id>& special)
    : vocabulary_(std::move(vocabulary)), rules_(std::move(rules)), table_(std::size_t(vocabulary_->size())) {
  for (const auto& rule : rules_.replace) {
    if (rule.first.empty()) throw FormatError("the decoder replaces an empty text");
  }
  texts_.reserve(vocabulary_->tokens.blob().size() + table_.size() * (rules_.continuation ? 1 : 0) + kCopyBytes);
  for (Id id = 0; id < vocabulary_->size(); ++id) {
    const std::size_t offset = texts_.size();
    const std::uint8_t flags = rewrite(id, false, texts_);
    if (texts_.size() - offset > kMaxTextBytesOfToken || texts_.size() > kMaxTableBytes)
      throw LimitError("the decoder's rules make tokens too long");
    table_[id] = {std::uint32_t(offset), std::uint16_t(texts_.size() - offset), flags};
    if (table_[id].size > kCopyBytes) table_[id].flags |= kLong;
  }
  texts_.append(kCopyBytes, '\0');
  first_gap_ = std::size_t(std::ranges::find(vocabulary_->kinds, Kind::kGap) - vocabulary_->kinds.begin());
  for (const Id id : special) {
    vocabulary_->check(id, "a special token");
    table_[id].flags |= kSpecial;
  }
}

std::uint8_t Decoder::rewrite(Id id, bool is_first, std::string& out) const {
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

std::uint8_t Decoder::rewrite(std::string_view token, bool is_first, std::string& out) const {
  std::uint8_t flags = kAny;
  if (token.starts_with(vocabulary_->on_bytes ? " " : kSpaceMark)) flags |= kLeadingMark;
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
std::uint8_t Joiner::attention() const {
  const DecodeRules& rules = decoder_->rules_;
  if (is_first_ || is_blank_ || owes_space_ || !bytes_.empty() || rules.collapse_repeats) return Decoder::kAny;
  return std::uint8_t(Decoder::kLong | Decoder::kEndsWord | (skip_special_ ? Decoder::kSpecial : 0) |
                      (repair_ != Repair::kNone ? Decoder::kByte : 0));
}

void Joiner::push(std::span<const Id> ids, Buffer<char>& out) {
  const Decoder::Entry* const table = decoder_->table_.data();
  const char* const texts = decoder_->texts_.data();
  for (std::size_t i = 0; i < ids.size();) {
    const std::uint8_t flags = attention();
    const std::size_t stop = std::min(ids.size(), i + 4096);
    char* at = out.room((stop - i) * kCopyBytes);
    for (; i < stop; ++i) {
      const Decoder::Entry& entry = table[ids[i]];
      if (entry.flags & flags) break;
      std::memcpy(std::exchange(at, at + entry.size), texts + entry.offset, kCopyBytes);
    }
    out.grow_to(at);
    if (i < stop) push_one(ids[i++], out);
  }
}

void Joiner::push_one(Id id, Buffer<char>& out) {
  const DecodeRules& rules = decoder_->rules_;
  const Decoder::Entry entry = decoder_->table_[id];
  const bool repeats = std::exchange(previous_, id) == id && rules.collapse_repeats;
  if (repeats || (skip_special_ && entry.flags & Decoder::kSpecial)) return;
  std::string_view text(decoder_->texts_.data() + entry.offset, entry.size);
  if (entry.flags & Decoder::kByte && repair_ != Repair::kNone) {
    is_first_ = false;
    bytes_ += text;
    return release_bytes(false, out);
  }
  release_bytes(true, out);
  if (entry.flags & Decoder::kHidden) return;
  std::string first;
  if (is_first_ && (rules.continuation || rules.lead == Lead::kFirstToken || !rules.separator.empty())) {
    decoder_->rewrite(id, true, first);
    text = first;
  }
  write_token(text, entry.flags, out);
}

void Joiner::push_spelled(std::string_view token, Buffer<char>& out) {
  previous_ = kNoId;
  release_bytes(true, out);
  std::string text;
  const std::uint8_t flags = decoder_->rewrite(token, is_first_, text);
  write_token(text, flags, out);
}

void Joiner::write_token(std::string_view text, std::uint8_t flags, Buffer<char>& out) {
  const Lead lead = decoder_->rules_.lead;
  if (is_blank_ && flags & Decoder::kLeadingMark && text.starts_with(' ') &&
      (lead == Lead::kMarks || lead == Lead::kOneMark)) {
    text.remove_prefix(1);
    is_blank_ = lead == Lead::kMarks;
  }
  if (owes_space_) write(" ", out);
  write(text, out);
  owes_space_ = flags & Decoder::kEndsWord;
  is_first_ = false;
}

void Joiner::write(std::string_view text, Buffer<char>& out) {
  if (text.empty()) return;
  if (is_blank_ && text[0] == ' ' && decoder_->rules_.lead == Lead::kOneSpace) text.remove_prefix(1);
  is_blank_ = false;
  out.append(text.data(), text.size());
}

void Joiner::release_bytes(bool run_ended, Buffer<char>& out) {
  if (bytes_.empty() || (repair_ == Repair::kRun && !run_ended)) return;
  std::string_view rest = bytes_;
  const bool all_bad = repair_ == Repair::kRun && !is_utf8(rest);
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
