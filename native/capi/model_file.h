// Opens a .vocable file for the C library.
#pragma once

#include <span>

#include "base/errors.h"
#include "base/huge_pages.h"
#include "spec/file.h"

namespace vocable::capi {

struct FileError : Error {
  using Error::Error;
};

HugePageVector<char> read_file(const char* path);  // throws FileError or LimitError

// Throws as spec::read_file() does. `file` must outlive the result.
spec::Spec read_model(std::span<const char> file);

}  // namespace vocable::capi
