// Many texts at once, on several threads, into two flat arrays.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "encode/encoder.h"

namespace vocable {

// The system clears each fresh page, which takes a quarter of the time of encoding into it. So the memory of the last
// large result is kept for the next, though only until the system needs it.
struct ResultIds : Buffer<Id> {
  ResultIds(Buffer<Id> ids = {}) : Buffer(std::move(ids)) {}
  ResultIds(ResultIds&&) = default;
  ResultIds& operator=(ResultIds&&) = default;
  ~ResultIds();

  void reserve(std::size_t count);  // of an empty one
};

struct Rows {
  ResultIds ids;
  Buffer<std::int64_t> offsets;  // one more than there are rows
  // Only from locate_batch, and beside `ids`: each token's first character, its end, and its word or -1.
  std::array<Buffer<std::int32_t>, 3> positions = {};
  bool departs_from_tokenizers = false;  // as in RunOptions

  std::size_t size() const { return offsets.size() - 1; }
  bool has_positions() const {
    return std::ranges::all_of(positions, [this](const auto& column) { return column.size() == ids.size(); });
  }
  std::span<const Id> operator[](std::size_t row) const {
    return {ids.data() + offsets[row], ids.data() + offsets[row + 1]};
  }
};

struct LossReport {
  std::map<std::string, std::uint64_t> counts;
  std::vector<std::size_t> rows;
};

// `options.interrupt` must be set. `report` may be null.
Rows encode_batch(const Encoder& encoder, std::span<const Text> texts, const EncodeOptions& options, unsigned threads,
                  LossReport* report);

// The same ids with their positions, by the rules of Hugging Face's tokenizers: the template's ids lie from 0 to 0.
Rows locate_batch(const Encoder& encoder, std::span<const Text> texts, const EncodeOptions& options, unsigned threads,
                  std::optional<spec::Spec::Trim> trim);

}  // namespace vocable
