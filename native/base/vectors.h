// The hottest loops are compiled for the instructions that every machine of its kind has, and on x86-64 also for AVX2,
// and two of them for AVX-512. with_vectors() picks one at run time. All give the same results.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "base/buffer.h"
#include "base/simd.h"
#include "base/types.h"

// GCC for Windows does not align the stack for 32-byte registers.
#if defined(VOCABLE_SSE2) && defined(__GNUC__) && !defined(_WIN32) && !defined(__wasm__)
#define VOCABLE_AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))
#define VOCABLE_AVX512 __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512vl,avx512vbmi2")))
#include <immintrin.h>
#endif

namespace vocable {

struct Baseline {
  using Block = vocable::Block;

  // How many leading bytes are equal, up to 32. It reads 32 of each.
  static std::uint32_t common_prefix(const void* a, const void* b) { return Bytes32(a).common_prefix(Bytes32(b)); }

  static void copy_32(void* to, const void* from) { std::memcpy(to, from, 32); }

  // Writes `base` plus the place of each set bit, and returns their end. `out` needs room for 72.
  static std::uint32_t* write_places(std::uint64_t bits, std::uint32_t base, std::uint32_t* out) {
    for (; bits != 0; bits &= bits - 1) *out++ = base + std::uint32_t(std::countr_zero(bits));
    return out;
  }

  // Each of the two lists may be read eight past `count`.
  static void append_ranges(const std::uint32_t* begins, const std::uint32_t* ends, std::size_t count,
                            Buffer<Range>& ranges) {
    Range* const out = ranges.room(count);
    for (std::size_t i = 0; i < count; ++i) out[i] = {begins[i], ends[i]};
    ranges.grow_to(out + count);
  }

  static std::uint32_t lowest_of_32(const std::uint32_t* keys) { return vocable::lowest_of_32(keys); }
};

#ifdef VOCABLE_AVX2

// No function here takes or returns a vector, so that it is sound whether or not it is inlined.
struct Avx2 {
  class Block {
   public:
    VOCABLE_AVX2 explicit Block(const char* at)
        : low_(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(at))),
          high_(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(at) + 1)) {}

    VOCABLE_AVX2 std::uint64_t non_ascii() const {
      return join(_mm256_movemask_epi8(low_), _mm256_movemask_epi8(high_));
    }
    VOCABLE_AVX2 std::uint64_t equal(char byte) const {
      const __m256i all = _mm256_set1_epi8(byte);
      return join(_mm256_movemask_epi8(_mm256_cmpeq_epi8(low_, all)),
                  _mm256_movemask_epi8(_mm256_cmpeq_epi8(high_, all)));
    }
    VOCABLE_AVX2 std::uint64_t between(unsigned char low, unsigned char high, char with = 0) const {
      const __m256i set = _mm256_set1_epi8(with), shift = _mm256_set1_epi8(char(0x80 - low)),
                    limit = _mm256_set1_epi8(char(0x81 + high - low));
      return join(_mm256_movemask_epi8(_mm256_cmpgt_epi8(limit, _mm256_add_epi8(_mm256_or_si256(low_, set), shift))),
                  _mm256_movemask_epi8(_mm256_cmpgt_epi8(limit, _mm256_add_epi8(_mm256_or_si256(high_, set), shift))));
    }

   private:
    static std::uint64_t join(int low, int high) { return std::uint32_t(low) | std::uint64_t(high) << 32; }

    __m256i low_, high_;
  };

  VOCABLE_AVX2 static std::uint32_t common_prefix(const void* a, const void* b) {
    const __m256i same = _mm256_cmpeq_epi8(_mm256_loadu_si256(static_cast<const __m256i*>(a)),
                                           _mm256_loadu_si256(static_cast<const __m256i*>(b)));
    return _tzcnt_u32(~std::uint32_t(_mm256_movemask_epi8(same)));
  }

  VOCABLE_AVX2 static void copy_32(void* to, const void* from) {
    _mm256_storeu_si256(static_cast<__m256i*>(to), _mm256_loadu_si256(static_cast<const __m256i*>(from)));
  }

  // Eight bits at a time by a table, with no branch: how many bits are set cannot be predicted.
  VOCABLE_AVX2 static std::uint32_t* write_places(std::uint64_t bits, std::uint32_t base, std::uint32_t* out) {
    __m256i first = _mm256_set1_epi32(int(base));
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i, bits >>= 8) {
      const __m128i places = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(&kPlaces[bits & 0xFF]));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(out), _mm256_add_epi32(first, _mm256_cvtepu8_epi32(places)));
      out += _mm_popcnt_u64(bits & 0xFF);
      first = _mm256_add_epi32(first, _mm256_set1_epi32(8));
    }
    return out;
  }

  VOCABLE_AVX2 static void append_ranges(const std::uint32_t* begins, const std::uint32_t* ends, std::size_t count,
                                         Buffer<Range>& ranges) {
    Range* const out = ranges.room(count);
    for (std::size_t i = 0; i < count; i += 8) {
      const __m256i first = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(begins + i)),
                    second = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(ends + i)),
                    low = _mm256_unpacklo_epi32(first, second), high = _mm256_unpackhi_epi32(first, second);
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + i), _mm256_permute2x128_si256(low, high, 0x20));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + i + 4), _mm256_permute2x128_si256(low, high, 0x31));
    }
    ranges.grow_to(out + count);
  }

  VOCABLE_AVX2 static std::uint32_t lowest_of_32(const std::uint32_t* keys) {
    const auto* const at = reinterpret_cast<const __m256i*>(keys);
    const __m256i eight = _mm256_min_epu32(_mm256_min_epu32(_mm256_load_si256(at), _mm256_load_si256(at + 1)),
                                           _mm256_min_epu32(_mm256_load_si256(at + 2), _mm256_load_si256(at + 3)));
    __m128i lowest = _mm_min_epu32(_mm256_castsi256_si128(eight), _mm256_extracti128_si256(eight, 1));
    lowest = _mm_min_epu32(lowest, _mm_unpackhi_epi64(lowest, lowest));
    return std::uint32_t(_mm_cvtsi128_si32(_mm_min_epu32(lowest, _mm_srli_epi64(lowest, 32))));
  }

 private:
  static constexpr auto kPlaces = [] {
    std::array<std::uint64_t, 256> table{};
    for (unsigned bits = 0; bits < 256; ++bits) {
      for (int place = 7; place >= 0; --place) {
        if (bits >> place & 1) table[bits] = table[bits] << 8 | std::uint64_t(place);
      }
    }
    return table;
  }();
};

// Its intrinsics have masks even where all lanes count, because GCC 12 warns about the forms without.
struct Avx512 : Avx2 {
  class Block {
   public:
    VOCABLE_AVX512 explicit Block(const char* at) : bytes_(_mm512_loadu_si512(at)) {}

    VOCABLE_AVX512 std::uint64_t non_ascii() const { return _mm512_movepi8_mask(bytes_); }
    VOCABLE_AVX512 std::uint64_t equal(char byte) const {
      return _mm512_cmpeq_epi8_mask(bytes_, _mm512_set1_epi8(byte));
    }
    VOCABLE_AVX512 std::uint64_t between(unsigned char low, unsigned char high, char with = 0) const {
      const __m512i above =
          _mm512_sub_epi8(_mm512_or_si512(bytes_, _mm512_set1_epi8(with)), _mm512_set1_epi8(char(low)));
      return _mm512_cmple_epu8_mask(above, _mm512_set1_epi8(char(high - low)));
    }

   private:
    __m512i bytes_;
  };

  VOCABLE_AVX512 static std::uint32_t* write_places(std::uint64_t bits, std::uint32_t base, std::uint32_t* out) {
    const __m512i places = _mm512_maskz_compress_epi8(bits, _mm512_loadu_si512(kEachPlace.data()));
    const auto count = _mm_popcnt_u64(bits);
#define VOCABLE_WRITE(i)                                                           \
  _mm512_storeu_si512(out + 16 * i, _mm512_add_epi32(_mm512_set1_epi32(int(base)), \
                                                     _mm512_maskz_cvtepu8_epi32(   \
                                                         0xFFFF, _mm512_maskz_extracti32x4_epi32(0xF, places, i))))
    VOCABLE_WRITE(0), VOCABLE_WRITE(1);
    if (count > 32) VOCABLE_WRITE(2), VOCABLE_WRITE(3);
#undef VOCABLE_WRITE
    return out + count;
  }

 private:
  static constexpr auto kEachPlace = [] {
    std::array<std::uint8_t, 64> places{};
    for (std::uint8_t i = 0; i < 64; ++i) places[i] = i;
    return places;
  }();
};

// VBMI2 also leaves out the older processors that slow their clock for these instructions.
inline bool has_avx512() {
  return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512vbmi2");
}

template <class Work>
VOCABLE_AVX512 __attribute__((flatten, noinline)) auto with_avx512(Work work) {
  return work(Avx512{});
}

inline bool has_avx2() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}

template <class Work>
VOCABLE_AVX2 __attribute__((flatten, noinline)) auto with_avx2(Work work) {
  return work(Avx2{});
}

#else

inline bool has_avx2() { return false; }
inline bool has_avx512() { return false; }

#endif

// Returns work(Avx2) or work(Baseline). `avx2` may be set only if has_avx2(). All that `work` calls is inlined into
// it, so mark its slow paths VOCABLE_NOINLINE.
template <class Work>
auto with_vectors([[maybe_unused]] bool avx2, Work work) {
#ifdef VOCABLE_AVX2
  if (avx2) return with_avx2(work);
#endif
  return work(Baseline{});
}

// The same, for a loop that gains from AVX-512. `avx512` may be set only if has_avx512().
template <class Work>
auto with_vectors(bool avx2, [[maybe_unused]] bool avx512, Work work) {
#ifdef VOCABLE_AVX2
  if (avx512) return with_avx512(work);
#endif
  return with_vectors(avx2, work);
}

}  // namespace vocable
