// Ids to bytes, by one table of text and flags for each id, and the rules of vocable.spec.Decoder.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/huge_pages.h"
#include "spec/spec.h"

namespace vocable {

// What each token adds to the output when it follows another.
class TokenTable {
 public:
  TokenTable(SharedVocabulary vocabulary, spec::Decoder rules, const std::vector<Id>& special);

  std::size_t size() const { return size_; }
  bool has(std::int64_t id) const {
    const auto index = std::uint64_t(id);
    return index < first_gap_ || (index < size_ && !(table_[std::size_t(index)].flags & kGap));
  }

  std::string_view text(Id id) const { return {table_[id].text_in(long_texts_.data()), table_[id].size}; }
  void expect(Id id) const { prefetch(&table_[id]); }
  bool is_special(Id id) const { return table_[id].flags & kSpecial; }
  bool ends_word(Id id) const { return table_[id].flags & kEndsWord; }

 private:
  friend class Joiner;

  enum Flag : std::uint16_t {
    kAny = 1,
    kGap = 2,
    kSpecial = 4,
    kByte = 8,
    kHidden = 16,
    kEndsWord = 32,
    kLeadingMark = 64,
    kLong = 128,  // over kCopyBytes
  };
  // The token's text after another, separator included. Most lie in the entry, so that one cache miss finds all.
  struct Entry {
    char text[12];  // or the offset of a longer one in long_texts_
    std::uint16_t size, flags;

    // With no branch, as in some scripts it would be beyond prediction.
    const char* text_in(const char* long_texts) const {
      const auto own = reinterpret_cast<std::uintptr_t>(text);
      const auto other = reinterpret_cast<std::uintptr_t>(long_texts) + load<std::uint32_t>(text);
      return reinterpret_cast<const char*>(own ^ ((own ^ other) & (0 - std::uintptr_t{size > sizeof text})));
    }
  };
  static constexpr std::size_t kCopyBytes = 32;  // that may be read from the start of any text

  // Appends the token's text, and returns its flags.
  std::uint8_t rewrite(std::string_view token, bool is_first, std::string& out) const;
  std::uint8_t rewrite(Id id, bool is_first, std::string& out) const;

  SharedVocabulary vocabulary_;
  spec::Decoder rules_;
  std::size_t size_;
  HugePageVector<Entry> table_;  // and two more, to read into
  Buffer<char> long_texts_;
  std::size_t first_gap_;  // or size(); below it, has() reads no table
};

// One run of joining, which can be fed in parts and copied.
class Joiner {
 public:
  // With `repair`, the Spec's rule for broken runs of byte tokens applies. Other broken bytes are passed on.
  Joiner(const TokenTable& tokens, bool skip_special, bool repair)
      : tokens_(&tokens),
        skip_special_(skip_special),
        repairs_(repair && (tokens.rules_.broken == spec::Decoder::Broken::kEach ||
                            tokens.rules_.broken == spec::Decoder::Broken::kRun)) {}

  // Each appends to `out` what has become certain. Every id must be one that the table has.
  void push(std::span<const Id> ids, Buffer<char>& out);
  void push_spelled(std::string_view token, Buffer<char>& out);  // one that is not in the vocabulary
  void finish(Buffer<char>& out) {
    if (!bytes_.empty()) release_bytes(true, out);
  }

  void forget_last_id() { previous_ = kNoId; }  // so that an equal one does not collapse into it

  // Whether the earlier ids no longer matter to the next.
  bool is_steady() const {
    return !(is_first_ || is_blank_ || owes_space_ || !bytes_.empty() || tokens_->rules_.collapse_repeats);
  }

 private:
  std::uint16_t slow_flags() const;
  void push_one(Id id, Buffer<char>& out);
  void write_token(std::string_view text, std::uint16_t flags, Buffer<char>& out);
  void write(std::string_view text, Buffer<char>& out);
  void release_bytes(bool run_ended, Buffer<char>& out);

  const TokenTable* tokens_;
  bool skip_special_;
  bool repairs_;
  bool is_first_ = true;  // no token yet
  bool is_blank_ = true;  // no text yet
  bool owes_space_ = false;
  Id previous_ = kNoId;
  std::string bytes_;  // of byte tokens, not yet known to be valid
};

}  // namespace vocable
