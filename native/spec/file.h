// A .vocable file: a packed Spec, the segmenter's built tables, and a CRC-32. See docs/reference/stored-format.md.
#pragma once

#include <string>
#include <string_view>

#include "spec/spec.h"

namespace vocable::spec {

inline constexpr std::size_t kMaxFileBytes = 256 << 20;

// Leaves the tables out if the file would be too large with them.
std::string write_file(std::string_view packed, std::string_view tables);

// Throws as read_spec() does, and FormatError if the checksum is wrong.
Spec read_file(std::string_view file);

}  // namespace vocable::spec
