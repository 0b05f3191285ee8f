// Building a table of rewritten tokens is most of opening a .vocable file, and most tokens need only this.
#pragma once

#include <optional>

#include "base/simd.h"
#include "spec/vocabulary.h"

namespace vocable {

// Replaces a short pattern where it only starts a token, as `▁` mostly does. It takes no branch on the token, which
// makes it three times as fast as a search.
class LeadReplacer {
 public:
  static constexpr std::size_t kRoom = 48;

  LeadReplacer(std::string_view from, std::string_view to)
      : fits_(from.size() <= sizeof from_ && to.size() <= sizeof to_), from_size_(from.size()), to_size_(to.size()) {
    from.copy(reinterpret_cast<char*>(&from_), sizeof from_);
    to.copy(reinterpret_cast<char*>(&to_), sizeof to_);
    mask_ = low_bits(8 * from.size());
  }

  // Whether `text` starts with the pattern. It reads eight bytes.
  bool leads(std::string_view text) const {
    return int((load<std::uint64_t>(text.data()) & mask_) == from_) & int(text.size() >= from_size_);
  }

  // Writes the string into kRoom bytes and returns its size; or nothing if it is long, lies near the end of the column,
  // or may hold the pattern or the byte `barred` later on.
  std::optional<std::size_t> write(const Column& column, Id index, char barred, char* out) const {
    const std::string_view text = column[index];
    if (!fits_ || text.size() > 32 || column.blob().size() - column.offsets()[index] < 64) return std::nullopt;
    const std::size_t found = leads(text);
    const Block block(text.data());
    const std::uint64_t rest = low_bits(text.size()) & ~low_bits(found * from_size_);
    if (from_size_ != 0 && ((block.equal(char(from_)) | block.equal(barred)) & rest) != 0) return std::nullopt;
    std::memcpy(out, &to_, sizeof to_);
    std::memcpy(out + found * to_size_, text.data() + found * from_size_, 32);
    return text.size() + found * (to_size_ - from_size_);
  }

 private:
  bool fits_;
  std::size_t from_size_, to_size_;
  std::uint64_t from_ = 0, mask_ = 0, to_ = 0;
};

}  // namespace vocable
