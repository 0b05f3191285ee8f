// Many bytes at once: Block classifies 64, with one bit for each. SSE2 is part of every x86-64, and NEON of every
// AArch64. Emscripten turns SSE2 into WebAssembly's own vectors. Other machines take the loops.
#pragma once

#include <array>
#include <cstdint>

#if !defined(VOCABLE_PORTABLE) && (defined(__x86_64__) || defined(_M_X64) || (defined(__wasm__) && defined(__SSE2__)))
#define VOCABLE_SSE2
#include <emmintrin.h>
#elif !defined(VOCABLE_PORTABLE) && defined(__aarch64__)
#define VOCABLE_NEON
#include <arm_neon.h>
#endif

#include "base/hash.h"

namespace vocable {

// The bits below `count`, for any count.
constexpr std::uint64_t low_bits(std::size_t count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

// From 32 - n on, this masks all but the first n bytes.
alignas(64) inline constexpr auto kOnesThenZeros = [] {
  std::array<std::uint8_t, 64> bytes{};
  for (int i = 0; i < 32; ++i) bytes[i] = 0xFF;
  return bytes;
}();

// For lowest_of_32(). From here to twice as much, integers sort as the floats with the same bits do.
inline constexpr std::uint32_t kLowestKey = 1 << 29;

#ifdef VOCABLE_SSE2

// SSE2 has no minimum of 32-bit integers, but has one of floats. `keys` is aligned to 16 bytes.
inline std::uint32_t lowest_of_32(const std::uint32_t* keys) {
  const auto four = [keys](int i) {
    return _mm_castsi128_ps(_mm_load_si128(reinterpret_cast<const __m128i*>(keys) + i));
  };
  const auto sixteen = [&](int i) {
    return _mm_min_ps(_mm_min_ps(four(i), four(i + 1)), _mm_min_ps(four(i + 2), four(i + 3)));
  };
  __m128 lowest = _mm_min_ps(sixteen(0), sixteen(4));
  lowest = _mm_min_ps(lowest, _mm_movehl_ps(lowest, lowest));
  return std::uint32_t(_mm_cvtsi128_si32(_mm_castps_si128(_mm_min_ss(lowest, _mm_shuffle_ps(lowest, lowest, 1)))));
}

class Block {
 public:
  explicit Block(const char* at) {
    for (int i = 0; i < 4; ++i) parts_[i] = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at) + i);
  }

  std::uint64_t non_ascii() const {
    return gather([](__m128i part) { return part; });
  }
  std::uint64_t equal(char byte) const {
    return gather([byte](__m128i part) { return _mm_cmpeq_epi8(part, _mm_set1_epi8(byte)); });
  }
  // The bytes that lie from `low` to `high` once the bits of `with` are set in them.
  std::uint64_t between(unsigned char low, unsigned char high, char with = 0) const {
    return gather([=](__m128i part) {
      const __m128i shifted = _mm_add_epi8(_mm_or_si128(part, _mm_set1_epi8(with)), _mm_set1_epi8(char(0x80 - low)));
      return _mm_cmplt_epi8(shifted, _mm_set1_epi8(char(0x81 + high - low)));
    });
  }

 private:
  template <class Test>
  std::uint64_t gather(Test test) const {
    std::uint64_t bits = 0;
    for (int i = 0; i < 4; ++i) bits |= std::uint64_t(unsigned(_mm_movemask_epi8(test(parts_[i])))) << 16 * i;
    return bits;
  }

  __m128i parts_[4];
};

// 32 bytes as one value.
class Bytes32 {
 public:
  explicit Bytes32(const void* at)
      : low_(_mm_loadu_si128(static_cast<const __m128i*>(at))),
        high_(_mm_loadu_si128(static_cast<const __m128i*>(at) + 1)) {}

  Bytes32 operator&(Bytes32 other) const {
    return {_mm_and_si128(low_, other.low_), _mm_and_si128(high_, other.high_)};
  }
  // How many leading bytes are equal.
  std::uint32_t common_prefix(Bytes32 other) const {
    const auto same = [](__m128i a, __m128i b) { return std::uint32_t(_mm_movemask_epi8(_mm_cmpeq_epi8(a, b))); };
    return std::uint32_t(std::countr_zero(~std::uint64_t{same(low_, other.low_) | same(high_, other.high_) << 16}));
  }
  // The sum of the products of their signed 16-bit halves.
  std::uint32_t dot(Bytes32 other) const {
    __m128i sum = _mm_add_epi32(_mm_madd_epi16(low_, other.low_), _mm_madd_epi16(high_, other.high_));
    sum = _mm_add_epi32(sum, _mm_unpackhi_epi64(sum, sum));
    return std::uint32_t(_mm_cvtsi128_si32(_mm_add_epi32(sum, _mm_srli_epi64(sum, 32))));
  }

 private:
  Bytes32(__m128i low, __m128i high) : low_(low), high_(high) {}

  __m128i low_, high_;
};

#elif defined(VOCABLE_NEON)

inline std::uint32_t lowest_of_32(const std::uint32_t* keys) {
  uint32x4_t lowest = vld1q_u32(keys);
  for (int i = 4; i < 32; i += 4) lowest = vminq_u32(lowest, vld1q_u32(keys + i));
  return vminvq_u32(lowest);
}

class Block {
 public:
  explicit Block(const char* at) : parts_(vld1q_u8_x4(reinterpret_cast<const std::uint8_t*>(at))) {}

  std::uint64_t non_ascii() const { return between(0x80, 0xFF); }
  std::uint64_t equal(char byte) const {
    return gather([byte](uint8x16_t part) { return vceqq_u8(part, vdupq_n_u8(std::uint8_t(byte))); });
  }
  std::uint64_t between(unsigned char low, unsigned char high, char with = 0) const {
    return gather([=](uint8x16_t part) {
      const uint8x16_t above = vsubq_u8(vorrq_u8(part, vdupq_n_u8(std::uint8_t(with))), vdupq_n_u8(low));
      return vcleq_u8(above, vdupq_n_u8(std::uint8_t(high - low)));
    });
  }

 private:
  // NEON has no movemask. Each byte keeps its own bit, and three rounds of pairwise sums pack them.
  template <class Test>
  std::uint64_t gather(Test test) const {
    const uint8x16_t bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201u));
    const auto two = [&](int i) {
      return vpaddq_u8(vandq_u8(test(parts_.val[i]), bits), vandq_u8(test(parts_.val[i + 1]), bits));
    };
    const uint8x16_t four = vpaddq_u8(two(0), two(2));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(four, four)), 0);
  }

  uint8x16x4_t parts_;
};

#else

inline std::uint32_t lowest_of_32(const std::uint32_t* keys) {
  std::uint32_t lowest = keys[0];
  for (int i = 0; i < 32; ++i) lowest = keys[i] < lowest ? keys[i] : lowest;
  return lowest;
}

// Eight bytes to a word; each test leaves its answer in a byte's top bit.
class Block {
 public:
  explicit Block(const char* at) {
    for (int i = 0; i < 8; ++i) parts_[i] = load<std::uint64_t>(at + 8 * i);
  }

  std::uint64_t non_ascii() const {
    return gather([](std::uint64_t part) { return part; });
  }
  std::uint64_t equal(char byte) const {
    return between(static_cast<unsigned char>(byte), static_cast<unsigned char>(byte));
  }
  // `low` and `high` are both ASCII, or neither is.
  std::uint64_t between(unsigned char low, unsigned char high, char with = 0) const {
    return gather([=](std::uint64_t part) {
      part |= kOnes * static_cast<unsigned char>(with);
      const std::uint64_t rest = part & kOnes * 0x7F;
      return (rest + kOnes * (0x80u - (low & 0x7Fu))) & ~(rest + kOnes * (0x7Fu - (high & 0x7Fu))) &
             (low < 0x80 ? ~part : part);
    });
  }

 private:
  static constexpr std::uint64_t kOnes = 0x0101010101010101u;

  template <class Test>
  std::uint64_t gather(Test test) const {
    std::uint64_t bits = 0;
    for (int i = 0; i < 8; ++i) bits |= ((test(parts_[i]) >> 7 & kOnes) * 0x0102040810204080u >> 56) << 8 * i;
    return bits;
  }

  std::uint64_t parts_[8];
};

#endif

#ifndef VOCABLE_SSE2

class Bytes32 {
 public:
  explicit Bytes32(const void* at) { std::memcpy(parts_, at, sizeof parts_); }

  Bytes32 operator&(Bytes32 other) const {
    for (int i = 0; i < 4; ++i) other.parts_[i] &= parts_[i];
    return other;
  }
  std::uint32_t common_prefix(Bytes32 other) const {
    std::uint32_t bits = 0;
    for (int i = 4; i-- > 0;) {
      const auto same = std::uint32_t(std::countr_zero(parts_[i] ^ other.parts_[i]));
      bits = same + (same == 64 ? bits : 0);
    }
    return bits / 8;
  }
  std::uint32_t dot(Bytes32 other) const {
    std::int16_t own[16], others[16];
    std::memcpy(own, parts_, sizeof own);
    std::memcpy(others, other.parts_, sizeof others);
    std::uint32_t sum = 0;
    for (int i = 0; i < 16; ++i) sum += std::uint32_t(own[i] * others[i]);
    return sum;
  }

 private:
  std::uint64_t parts_[4];
};

#endif

}  // namespace vocable
