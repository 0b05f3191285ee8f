// Many texts at once, on several threads, into two flat arrays.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "encode/encoder.h"

namespace vocable {

struct Rows {
  Buffer<Id> ids;
  Buffer<std::int64_t> offsets;  // one more than there are rows

  std::size_t size() const { return offsets.size() - 1; }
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

}  // namespace vocable
