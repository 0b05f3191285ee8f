// The core's exceptions. The binding raises each as the Python error of the same name.
#pragma once

#include <stdexcept>

namespace vocable {

struct FormatError : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct LimitError : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct UnsupportedError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace vocable
