// A .vocable file: a packed Spec, then its CRC-32. docs/reference/stored-format.md describes it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/errors.h"
#include "spec/spec.h"

namespace vocable::capi {

struct FileError : Error {
  using Error::Error;
};

std::string read_file(const char* path);  // throws FileError or LimitError

// Throws as spec::read_spec() does, and FormatError if the checksum is wrong.
spec::Spec read_model(std::string_view file);

}  // namespace vocable::capi
