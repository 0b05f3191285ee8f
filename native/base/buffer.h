// A growing array of plain values that is never zero-filled, for the loops that write through a pointer.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include "base/huge_pages.h"

#ifdef _MSC_VER
#define VOCABLE_NOINLINE __declspec(noinline)
#else
#define VOCABLE_NOINLINE __attribute__((noinline))
#endif

namespace vocable {

// Bytes that may be read past the end of any span of text, and written past the end of any Buffer's room.
inline constexpr std::size_t kPadding = 64;

// memcpy() for a few bytes, where both sides are padded.
inline void copy_padded(void* to, const void* from, std::size_t bytes) {
  std::size_t at = 0;
  do {
    std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, 32);
  } while ((at += 32) < bytes);
}

template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { std::free(data_); }

  T* data() const { return data_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  std::size_t size() const { return size_; }
  std::size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  T& operator[](std::size_t index) const { return data_[index]; }
  T& back() const { return data_[size_ - 1]; }
  std::span<const T> view() const { return {data_, size_}; }

  // Makes room for `count` more values and returns end(). Write there, then call grow_to().
  T* room(std::size_t count) {
    if (capacity_ - size_ <= count) [[unlikely]]
      reallocate(size_ + count + 1);
    return end();
  }
  void grow_to(const T* new_end) { size_ = std::size_t(new_end - data_); }

  // New values are uninitialised.
  T* resize(std::size_t count) {
    if (count >= capacity_) [[unlikely]]
      reallocate(count + 1);
    size_ = count;
    return data_;
  }
  void push_back(const T& value) {
    *room(1) = value;
    ++size_;
  }
  void append(const T* values, std::size_t count) {
    if (count != 0) std::memcpy(room(count), values, count * sizeof(T));
    size_ += count;
  }
  void clear() { size_ = 0; }

 private:
  void swap(Buffer& other) {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  VOCABLE_NOINLINE void reallocate(std::size_t least) {
    const std::size_t capacity = std::max({least, capacity_ * 2, std::size_t{64}});
    data_ = static_cast<T*>(grow_block(data_, capacity * sizeof(T) + kPadding));
    capacity_ = capacity;
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace vocable
