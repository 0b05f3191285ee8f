// Opens a .vocable file for the C library.
#pragma once

#include <span>

#include "base/buffer.h"
#include "base/errors.h"
#include "spec/file.h"

namespace vocable::capi {

struct FileError : Error {
  using Error::Error;
};

Buffer<char> read_file(const char* path);  // throws FileError or LimitError

// Throws as spec::read_file() does. `file` must outlive the result.
spec::Spec read_model(std::span<const char> file);

}  // namespace vocable::capi
