#include "segment/pair_table.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/errors.h"

namespace vocable {

namespace {
constexpr std::uint64_t kEmpty = ~std::uint64_t{0};  // no rank, whatever the key
}

PairTable::PairTable(const std::vector<Pair>& pairs) {
  const int bits = std::max(3, int(std::bit_width(pairs.size() + pairs.size() / 4)));
  for (int attempt = 0; attempt < 12; ++attempt) {
    slot_shift_ = 64 - bits - attempt / 4;
    bucket_shift_ = slot_shift_ + (attempt == 0 ? 2 : 1);
    if (try_build(pairs)) return;
    multiplier_ = mix(multiplier_, 1) | 1;
  }
  throw LimitError("the merges cannot be indexed");
}

PairTable::PairTable(TableReader& stored)
    : slots_(stored.array<decltype(slots_)>()),
      displacements_(stored.array<decltype(displacements_)>()),
      multiplier_(stored.number()),
      bucket_shift_(64 - std::countr_zero(displacements_.size())),
      slot_shift_(64 - std::countr_zero(slots_.size())) {
  for (const std::size_t size : {slots_.size(), displacements_.size()})
    stored.check(size > 1 && std::has_single_bit(size));
}

void PairTable::save(TableWriter& out) const {
  out.array(slots_);
  out.array(displacements_);
  out.number(multiplier_);
}

bool PairTable::try_build(const std::vector<Pair>& pairs) {
  slots_.assign(std::size_t{1} << (64 - slot_shift_), kEmpty);
  displacements_.assign(std::size_t{1} << (64 - bucket_shift_), 0);
  const auto bucket_of = [&](const Pair& pair) {
    return std::size_t(key_of(pair.left, pair.right) * multiplier_ >> bucket_shift_);
  };

  // A counting sort by bucket, which leaves the later of two equal pairs first.
  std::vector<std::uint32_t> starts(displacements_.size() + 1);
  for (const Pair& pair : pairs) ++starts[bucket_of(pair)];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<std::uint64_t> entries(pairs.size());
  for (const Pair& pair : pairs) entries[--starts[bucket_of(pair)]] = key_of(pair.left, pair.right) << 22 | pair.rank;

  const auto place = [&](std::size_t bucket, std::uint64_t displacement) {
    for (std::uint32_t i = starts[bucket]; i < starts[bucket + 1]; ++i) {
      std::uint64_t& slot = slots_[slot_of(entries[i] >> 22, displacement)];
      if (slot == kEmpty) slot = entries[i];
      if (slot >> 22 == entries[i] >> 22) continue;
      while (i-- > starts[bucket]) slots_[slot_of(entries[i] >> 22, displacement)] = kEmpty;
      return false;
    }
    displacements_[bucket] = std::uint8_t(displacement);
    return true;
  };
  // Large buckets go first, while there is room.
  constexpr std::uint32_t kLarge = 8;
  for (std::uint32_t size = kLarge; size > 0; --size) {
    for (std::size_t bucket = 0; bucket < displacements_.size(); ++bucket) {
      if (std::min(starts[bucket + 1] - starts[bucket], kLarge) != size) continue;
      for (std::uint64_t displacement = 0; !place(bucket, displacement);) {
        if (++displacement == 256) return false;
      }
    }
  }
  return true;
}

}  // namespace vocable
