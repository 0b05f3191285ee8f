// The checksum of zlib.
#pragma once

#include <cstdint>
#include <string_view>

namespace vocable {

std::uint32_t crc32(std::string_view bytes);

}  // namespace vocable
