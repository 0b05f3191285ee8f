#include "encode/word_cache.h"

#include <algorithm>
#include <bit>

namespace vocable {

namespace {

// A small job stays in small pages. After that the whole limit is reserved, and takes memory only as it fills.
constexpr std::size_t kSmallBytes = 1 << 18, kFirstLargeSlots = 1 << 16;

constexpr std::size_t most_slots(std::size_t bytes) { return std::bit_floor(bytes / 4 / sizeof(std::uint32_t)); }

}  // namespace

void WordCache::grow() {
  const std::size_t bytes = memory_.get_deleter().bytes;
  if (bytes != limit_) {
    move_to(bytes == 0 ? kLeastBytes : bytes < kSmallBytes ? std::min(limit_, kSmallBytes) : limit_);
    slot_count_ = std::min(most_slots(memory_.get_deleter().bytes), kFirstLargeSlots);
  } else if (end_ <= last_place_ && slot_count_ < most_slots(bytes)) {
    std::fill_n(view_.slots, slot_count_ + kMaxProbes, 0u);
    slot_count_ *= 2;
  } else {
    return clear();
  }
  view_.slot_shift = std::uint32_t(32 - std::countr_zero(slot_count_));
  index_records();
}

void WordCache::clear() {
  std::fill_n(view_.slots, slot_count_ + kMaxProbes, 0u);
  end_ = 1;
  words_ = 0;
}

void WordCache::move_to(std::size_t bytes) {
  const ZeroedTable old = std::exchange(memory_, allocate_zeroed(bytes));
  const std::size_t slots = most_slots(bytes) + kMaxProbes, places = bytes / sizeof(Record) - slots;
  view_.slots = static_cast<std::uint32_t*>(memory_.get());
  auto* const records = reinterpret_cast<Record*>(view_.slots + slots);
  if (view_.records) std::copy_n(view_.records, end_, records);
  view_.records = records;
  view_.place_bits = std::uint32_t(std::bit_width(places));
  last_place_ = std::uint32_t(places - 2 - kMaxIds - (kMaxWordBytes + kPadding) / sizeof(Id));
}

void WordCache::index_records() {
  for (std::uint32_t place = 1; place != end_;) {
    // A run of slots is prefetched before any is read, so that their cache misses overlap.
    std::array<std::pair<std::uint32_t, std::uint32_t>, 64> run;
    std::size_t count = 0;
    for (; count != run.size() && place != end_; ++count) {
      const Record& record = view_.records[place];
      run[count] = {hash_of(record.word(), record.size % kPart, record.size >= kPart), place};
      prefetch(view_.first_slot(run[count].first));
      place += record.ids_at + record.count;
    }
    for (const auto& [hash, its_place] : std::span(run).first(count)) {
      std::uint32_t *const start = view_.first_slot(hash), *const slot = std::find(start, start + kMaxProbes, 0u);
      if (slot != start + kMaxProbes) *slot = hash << view_.place_bits | its_place;
    }
  }
}

}  // namespace vocable
