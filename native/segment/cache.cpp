#include "segment/cache.h"

#include <bit>

namespace vocable {

void WordCache::grow_to(std::size_t count) {
  const std::unique_ptr<Bucket[]> old = std::exchange(buckets_, std::make_unique<Bucket[]>(count));
  const std::size_t old_count = std::exchange(count_, count);
  shift_ = 64 - std::countr_zero(count);
  for (const Bucket& bucket : std::span(old.get(), old_count)) {
    for (const Entry& entry : bucket.ways) {
      if (entry.key.high != 0) place(entry);
    }
  }
}

// The first word to come keeps the first way, as it is more likely a frequent one; later words share the second.
void WordCache::place(const Entry& entry) {
  Key key = entry.key;
  if (is_long(key)) key.high &= ~std::uint64_t{0xFFFFFFFF};
  Bucket& bucket = bucket_of(key);
  bucket.ways[bucket.ways[0].key.high != 0] = entry;
}

void WordCache::insert(Key key, std::string_view word, std::span<const Id> ids, Reach reach, bool is_lossy) {
  if (ids.size() > kMaxIds) return;
  if (++inserted_ > count_ && count_ < kMostBuckets) {
    grow_to(std::min(count_ * 8, kMostBuckets));
  } else if (inserted_ > 8 * kMostBuckets || arena_.size() > kMostArena) {
    // Starting over also lets go of first comers that the text has moved on from.
    std::fill_n(buckets_.get(), count_, Bucket{});
    arena_.clear();
    inserted_ = 0;
  }

  Entry entry{key, {}};
  if (is_long(key)) {
    entry.key.high |= arena_.size();
    const std::size_t words = (word.size() + sizeof(Id) - 1) / sizeof(Id);
    std::memcpy(arena_.room(words), word.data(), word.size());
    arena_.grow_to(arena_.end() + words);
  }
  if (ids.size() > entry.ids.size()) {
    entry.ids[0] = std::uint32_t(arena_.size());
    arena_.append(ids.data(), ids.size());
  } else {
    for (std::size_t i = 0; i < ids.size(); ++i) entry.ids[i] = std::uint32_t(ids[i]);
  }
  entry.ids[0] |= std::uint32_t(ids.size()) << 24;
  entry.ids[1] |= std::uint32_t{reach} << 24;
  entry.ids[2] |= std::uint32_t{is_lossy} << 24;
  place(entry);
}

}  // namespace vocable
