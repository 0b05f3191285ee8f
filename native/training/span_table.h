// Distinct byte strings, each with a count. Every string that goes in must be padded, and those that come out are.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/errors.h"
#include "base/hash.h"
#include "base/huge_pages.h"
#include "base/simd.h"

namespace vocable::training {

using Count = std::uint64_t;

class SpanTable {
 public:
  // Most words are short, and take no branch on their size here or in same().
  static std::uint32_t hash_of(std::string_view text) {
    if (text.size() > 16) return std::uint32_t(hash_bytes(text) >> 32);
    const std::uint8_t* const kept = kOnesThenZeros.data() + 32 - text.size();
    const auto half = [&](int at) { return load<std::uint64_t>(text.data() + at) & load<std::uint64_t>(kept + at); };
    return std::uint32_t(mix(half(0), half(8) + text.size()) >> 32);
  }

  void add(std::string_view text, Count count) { add(text, count, hash_of(text)); }

  void add(std::string_view text, Count count, std::uint32_t hash) {
    if (size_ * 2 >= slots_.size()) [[unlikely]]
      grow();
    std::size_t at = first_slot(hash);
    for (; slots_[at].record != kEmpty; at = (at + 1) & (slots_.size() - 1)) {
      if (slots_[at].hash == hash && same(text_at(slots_[at].record), text)) {
        records_[slots_[at].record] += count;
        return;
      }
    }
    if (records_.size() >= kEmpty) throw LimitError("the corpus has too many distinct words: set a memory cap");
    slots_[at] = {hash, std::uint32_t(records_.size())};
    std::uint64_t* record = records_.room(record_size(text.size()));
    record[0] = count;
    record[1] = std::uint64_t{hash} << 32 | text.size();
    copy_padded(record + 2, text.data(), text.size());
    records_.grow_to(record + record_size(text.size()));
    ++size_;
    bytes_ += text.size();
  }

  void expect(std::uint32_t hash) const { prefetch(slots_.data() + first_slot(hash)); }
  void expect_record(std::uint32_t hash) const {
    const std::uint32_t record = slots_.empty() ? kEmpty : slots_[first_slot(hash)].record;
    prefetch(records_.data() + (record == kEmpty ? 0 : record));
  }

  // Calls visit(text, count, hash) for each string, in the order they first came.
  template <class Visit>
  void each(Visit visit) const {
    for (std::size_t at = 0; at < records_.size(); at += record_size(text_at(at).size())) {
      visit(text_at(at), records_[at], std::uint32_t(records_[at + 1] >> 32));
    }
  }

  std::size_t size() const { return size_; }
  std::size_t bytes() const { return bytes_; }

  // Keeps the memory, for the next round.
  void clear() {
    std::fill(slots_.begin(), slots_.end(), Slot{});
    records_.clear();
    size_ = bytes_ = 0;
  }

 private:
  static constexpr std::uint32_t kEmpty = ~0u;
  struct Slot {
    std::uint32_t hash = 0, record = kEmpty;
  };

  static bool same(std::string_view a, std::string_view b) {
    return a.size() == b.size() && (Bytes32(a.data()).common_prefix(Bytes32(b.data())) >= a.size() || a == b);
  }
  static std::size_t record_size(std::size_t bytes) { return 2 + (bytes + 7) / 8; }
  std::size_t first_slot(std::uint32_t hash) const { return std::size_t(std::uint64_t{hash} * slots_.size() >> 32); }
  std::string_view text_at(std::size_t record) const {
    return {reinterpret_cast<const char*>(&records_[record + 2]), std::uint32_t(records_[record + 1])};
  }

  void grow() {
    const auto old = std::exchange(slots_, std::vector<Slot>(std::max<std::size_t>(1024, slots_.size() * 2)));
    for (const Slot& slot : old) {
      if (slot.record == kEmpty) continue;
      std::size_t at = first_slot(slot.hash);
      while (slots_[at].record != kEmpty) at = (at + 1) & (slots_.size() - 1);
      slots_[at] = slot;
    }
  }

  std::vector<Slot> slots_;
  Buffer<std::uint64_t> records_;  // for each string: its count, its hash and size, then its bytes
  std::size_t size_ = 0, bytes_ = 0;
};

}  // namespace vocable::training
