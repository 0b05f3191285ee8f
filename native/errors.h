// The core's exceptions. The binding raises each as the Python error of the same name.
#pragma once

#include <stdexcept>

namespace vocable {

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct FormatError : Error {
  using Error::Error;
};
struct LimitError : Error {
  using Error::Error;
};
struct UnsupportedError : Error {
  using Error::Error;
};

}  // namespace vocable
