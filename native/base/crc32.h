// The checksum of zlib.
#pragma once

#include <cstdint>
#include <string_view>

namespace vocable {

// `before` is the checksum of the bytes that these follow.
std::uint32_t crc32(std::string_view bytes, std::uint32_t before = 0);

}  // namespace vocable
