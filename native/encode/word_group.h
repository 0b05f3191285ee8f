// Words that are looked up in the cache together. Each pass over them prefetches what the next reads, so that their
// cache misses overlap.
#pragma once

#include "base/vectors.h"
#include "encode/word_cache.h"

namespace vocable {

class WordGroup {
 public:
  static constexpr std::size_t kMaxWords = 512, kMaxQuickIds = 32;

  // Finds the record that most likely holds each of `words`, and lists those that have none.
  template <class Vectors>
  void locate(Vectors vectors, const WordCache::View& cache, const char* text, std::span<const Range> words,
              bool are_parts) {
    text_ = text;
    are_parts_ = are_parts;
    count_ = words.size();
    hash(vectors, cache, words);
    std::uint32_t* const end = read_first_slots(vectors, cache);
    absent_count_ = 0;
    for (const std::uint32_t i : std::span(absent_, end)) {
      const std::uint32_t place = places_[i] = likely_place(vectors, cache, hashes_[i]);
      prefetch_record(cache.records + place);
      absent_[absent_count_] = i;
      absent_count_ += place == 0;
    }
    std::fill_n(places_ + count_, kAhead, 0u);
  }

  std::span<const std::uint32_t> absent() const { return {absent_, absent_count_}; }
  WordCache::Key key(std::size_t i) const { return {{text_ + begins_[i], sizes_[i]}, hashes_[i], are_parts_}; }
  Range range(std::size_t i) const { return {begins_[i], begins_[i] + sizes_[i]}; }
  void set_place(std::size_t i, std::uint32_t place) { places_[i] = place; }

  // Appends the ids of the words from `i` up to `count`, or to the first that needs more than a copy, and returns which
  // that is. With `kChecksValidity`, so does one whose ids are not valid as far as `needed`.
  template <bool kAreParts, bool kChecksValidity, class Vectors>
  std::size_t copy_hits(Vectors, const WordCache::View& cache, ValidLog2 needed, std::size_t i, std::size_t count,
                        Buffer<Id>& ids) const {
    const WordCache::Record* const records = cache.records;
    const char* const text = text_;
    Id* out = ids.room((count - i) * kMaxQuickIds);
#pragma GCC unroll 2
    for (; i < count; ++i) {
      prefetch_record(records + places_[i + kAhead]);
      const WordCache::Record& record = records[places_[i]];
      const std::uint32_t size = sizes_[i], id_count = record.count;
      if (record.size != WordCache::tagged(size, kAreParts) ||
          Vectors::common_prefix(record.word(), text + begins_[i]) < size ||
          (kChecksValidity && record.valid_log2 < needed)) [[unlikely]]
        break;
      const Id* const found = record.ids();
      Vectors::copy_32(out, found);
      if (id_count > 8) [[unlikely]] {
        if (id_count > kMaxQuickIds) break;
        for (std::size_t at = 8; at < id_count; at += 8) Vectors::copy_32(out + at, found + at);
      }
      out += id_count;
    }
    ids.grow_to(out);
    return i;
  }

 private:
  static constexpr std::size_t kAhead = 48;  // words between the prefetch of a record and its use

  static void prefetch_record(const WordCache::Record* record) {
    prefetch(record);
    prefetch(record + 11);  // a short word's ids are read up to here
  }

  void hash(Baseline, const WordCache::View& cache, std::span<const Range> words) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      begins_[i] = words[i].begin;
      sizes_[i] = words[i].end - words[i].begin;
      prefetch(cache.first_slot(hashes_[i] = WordCache::hash_of(text_ + begins_[i], sizes_[i], are_parts_)));
    }
  }

  // Lists the words that are not in their first slots in `absent_`, and returns the end of that.
  std::uint32_t* read_first_slots(Baseline, const WordCache::View& cache) {
    std::uint32_t* end = absent_;
    for (std::uint32_t i = 0; i < count_; ++i) {
      const std::uint32_t slot = *cache.first_slot(hashes_[i]);
      places_[i] = cache.place_in(slot);
      if (i < kAhead) prefetch_record(cache.records + places_[i]);
      *end = i;
      end += cache.differs(slot, hashes_[i]);
    }
    return end;
  }

  static std::uint32_t likely_place(Baseline, const WordCache::View& cache, std::uint32_t hash) {
    const std::uint32_t* slot = cache.first_slot(hash);
    for (const std::uint32_t* const last = slot + 8; *slot != 0 && cache.differs(*slot, hash);) {
      if (++slot == last) return 0;
    }
    return cache.place_in(*slot);
  }

#ifdef VOCABLE_AVX2
  // The same three, eight words at a time. Past the last word they work on empty ones.
#define VOCABLE_LANES(at) reinterpret_cast<__m256i_u*>(const_cast<std::uint32_t*>(at))

  VOCABLE_AVX2 void hash(Avx2, const WordCache::View& view, std::span<const Range> words) {
    const WordCache::View cache = view;
    const char* const text = text_;
    const __m256i weights = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(WordCache::kWeights.data()));
    const __m256i most = _mm256_set1_epi32(32), tag = _mm256_set1_epi32(int(WordCache::tagged(0, are_parts_)));
    std::uint32_t cut[kMaxWords];
    for (std::size_t i = 0; i < words.size(); i += 8) {
      const __m256i left = _mm256_set1_epi64x(std::int64_t(words.size() - i));
      const auto* const at = reinterpret_cast<const long long*>(words.data() + i);
      const __m256 low = _mm256_castsi256_ps(
                       _mm256_maskload_epi64(at, _mm256_cmpgt_epi64(left, _mm256_setr_epi64x(0, 1, 2, 3)))),
                   high = _mm256_castsi256_ps(
                       _mm256_maskload_epi64(at + 4, _mm256_cmpgt_epi64(left, _mm256_setr_epi64x(4, 5, 6, 7))));
      const __m256i begins = _mm256_permute4x64_epi64(_mm256_castps_si256(_mm256_shuffle_ps(low, high, 0x88)), 0xD8),
                    ends = _mm256_permute4x64_epi64(_mm256_castps_si256(_mm256_shuffle_ps(low, high, 0xDD)), 0xD8),
                    sizes = _mm256_sub_epi32(ends, begins);
      *VOCABLE_LANES(begins_ + i) = begins;
      *VOCABLE_LANES(sizes_ + i) = sizes;
      *VOCABLE_LANES(cut + i) = _mm256_sub_epi32(most, _mm256_min_epu32(sizes, most));
    }
    for (std::size_t i = 0; i < words.size(); i += 8) {
      __m256i sums[8];
#pragma GCC unroll 8
      for (std::size_t j = 0; j < 8; ++j) {
        const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(text + begins_[i + j])),
                      kept = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(kOnesThenZeros.data() + cut[i + j]));
        sums[j] = _mm256_madd_epi16(_mm256_and_si256(bytes, kept), weights);
      }
      const __m256i low = _mm256_hadd_epi32(_mm256_hadd_epi32(sums[0], sums[1]), _mm256_hadd_epi32(sums[2], sums[3])),
                    high = _mm256_hadd_epi32(_mm256_hadd_epi32(sums[4], sums[5]), _mm256_hadd_epi32(sums[6], sums[7])),
                    sum = _mm256_add_epi32(_mm256_blend_epi32(low, high, 0xF0),
                                           _mm256_permute2x128_si256(low, high, 0x21)),
                    hashes =
                        _mm256_mullo_epi32(_mm256_add_epi32(_mm256_add_epi32(sum, tag), *VOCABLE_LANES(sizes_ + i)),
                                           _mm256_set1_epi32(int(WordCache::kSpread)));
      *VOCABLE_LANES(hashes_ + i) = hashes;
      *VOCABLE_LANES(places_ + i) = _mm256_srl_epi32(hashes, _mm_cvtsi32_si128(int(cache.slot_shift)));
      if (i == 0) continue;
#pragma GCC unroll 8
      for (std::size_t j = 0; j < 8; ++j) prefetch(cache.slots + places_[i + j - 8]);
    }
  }

  // Sixteen words at a time, two to a register. Each round of adding neighbours halves the registers.
  VOCABLE_AVX512 void hash(Avx512, const WordCache::View& view, std::span<const Range> words) {
    const WordCache::View cache = view;
    const char* const text = text_;
    const __m512i weights = _mm512_maskz_broadcast_i64x4(
        0xFF, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(WordCache::kWeights.data())));
    const __m512i even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30),
                  odd = _mm512_add_epi32(even, _mm512_set1_epi32(1));
    const __m512i tag = _mm512_set1_epi32(int(WordCache::tagged(0, are_parts_)));
    alignas(64) std::uint32_t masks[kMaxWords];
    for (std::size_t i = 0; i < words.size(); i += 16) {
      const std::uint64_t left = low_bits(words.size() - i);
      const __m512i low = _mm512_maskz_loadu_epi64(__mmask8(left), words.data() + i),
                    high = _mm512_maskz_loadu_epi64(__mmask8(left >> 8), words.data() + i + 8);
      const __m512i begins = _mm512_permutex2var_epi32(low, even, high),
                    sizes = _mm512_sub_epi32(_mm512_permutex2var_epi32(low, odd, high), begins);
      _mm512_storeu_si512(begins_ + i, begins);
      _mm512_storeu_si512(sizes_ + i, sizes);
      _mm512_store_si512(masks + i, _mm512_xor_si512(_mm512_set1_epi32(-1),
                                                     _mm512_maskz_sllv_epi32(0xFFFF, _mm512_set1_epi32(-1), sizes)));
    }
    for (std::size_t i = 0; i < words.size(); i += 16) {
      __m512i sums[8];
#pragma GCC unroll 8
      for (std::size_t j = 0; j < 8; ++j) {
        const __m512i bytes = _mm512_maskz_inserti64x4(
            0xFF,
            _mm512_castsi256_si512(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(text + begins_[i + 2 * j]))),
            _mm256_loadu_si256(reinterpret_cast<const __m256i*>(text + begins_[i + 2 * j + 1])), 1);
        sums[j] = _mm512_madd_epi16(_mm512_maskz_mov_epi8(load<std::uint64_t>(masks + i + 2 * j), bytes), weights);
      }
#pragma GCC unroll 7
      for (std::size_t n = 4; n != 0; n /= 2) {
#pragma GCC unroll 4
        for (std::size_t j = 0; j < n; ++j)
          sums[j] = _mm512_add_epi32(_mm512_permutex2var_epi32(sums[2 * j], even, sums[2 * j + 1]),
                                     _mm512_permutex2var_epi32(sums[2 * j], odd, sums[2 * j + 1]));
      }
      const __m512i hashes =
          _mm512_mullo_epi32(_mm512_add_epi32(_mm512_add_epi32(sums[0], tag), _mm512_loadu_si512(sizes_ + i)),
                             _mm512_set1_epi32(int(WordCache::kSpread)));
      _mm512_storeu_si512(hashes_ + i, hashes);
      _mm512_storeu_si512(places_ + i,
                          _mm512_maskz_srl_epi32(0xFFFF, hashes, _mm_cvtsi32_si128(int(cache.slot_shift))));
      if (i == 0) continue;
#pragma GCC unroll 16
      for (std::size_t j = 0; j < 16; ++j) prefetch(cache.slots + places_[i + j - 16]);
    }
  }

  VOCABLE_AVX2 std::uint32_t* read_first_slots(Avx2, const WordCache::View& view) {
    const WordCache::View cache = view;
    const std::size_t count = count_;
    for (std::size_t i = 0; i < count; i += 8) {
#pragma GCC unroll 8
      for (std::size_t j = i; j < i + 8; ++j) {
        std::uint32_t slot = cache.slots[places_[j]];
        __asm__("" : "+r"(slot));  // a gather is slower
        places_[j] = slot;
      }
    }
    const __m128i place_bits = _mm_cvtsi32_si128(int(cache.place_bits));
    const __m256i last_place = _mm256_set1_epi32(int(cache.place_in(~0u)));
    std::uint32_t* end = absent_;
    for (std::size_t first = 0; first < count; first += 64) {
      std::uint64_t hits = 0;
      for (std::size_t i = first; i < std::min(count, first + 64); i += 8) {
        const __m256i slots = *VOCABLE_LANES(places_ + i), places = _mm256_and_si256(slots, last_place);
        const __m256i wanted = _mm256_or_si256(_mm256_sll_epi32(*VOCABLE_LANES(hashes_ + i), place_bits),
                                               _mm256_max_epu32(places, _mm256_set1_epi32(1)));
        hits |= std::uint64_t(_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(slots, wanted)))) << i % 64;
        *VOCABLE_LANES(places_ + i) = places;
      }
      const std::uint64_t misses = ~hits & low_bits(count - first);
      if (misses != 0) end = Avx2::write_places(misses, std::uint32_t(first), end);
    }
    for (std::size_t i = 0; i < std::min(count, kAhead); ++i) prefetch_record(cache.records + places_[i]);
    return end;
  }

  VOCABLE_AVX2 static std::uint32_t likely_place(Avx2, const WordCache::View& cache, std::uint32_t hash) {
    const std::uint32_t* const slots = cache.first_slot(hash);
    const __m256i tags = _mm256_andnot_si256(_mm256_set1_epi32(int(cache.place_in(~0u))), *VOCABLE_LANES(slots));
    const auto same = std::uint32_t(_mm256_movemask_ps(
        _mm256_castsi256_ps(_mm256_cmpeq_epi32(tags, _mm256_set1_epi32(int(hash << cache.place_bits))))));
    return cache.place_in(slots[_tzcnt_u32(same) % 8]) & (0u - (same != 0));
  }

#undef VOCABLE_LANES
#endif

  const char* text_;
  bool are_parts_;
  std::size_t count_, absent_count_;
  // The gaps keep the arrays from lying a multiple of 4 KiB apart, which stalls loads behind stores.
  alignas(32) std::uint32_t begins_[kMaxWords + 72], sizes_[kMaxWords + 72], hashes_[kMaxWords + 72];
  alignas(32) std::uint32_t places_[kMaxWords + 72];  // of the record that may hold each word
  std::uint32_t absent_[kMaxWords + 72];
};

}  // namespace vocable
