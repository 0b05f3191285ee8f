// The core's exceptions. The binding raises each as the Python error of the same name.
#pragma once

#include <stdexcept>
#include <string>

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
struct UsageError : Error {
  using Error::Error;
};
struct BrokenTextError : Error {
  using Error::Error;
};
struct UnsupportedError : Error {
  using Error::Error;
};

// Returns work(), with where() in front of the message of a FormatError or LimitError that it throws.
template <class Where, class Work>
auto in_field(Where where, Work work) {
  try {
    return work();
  } catch (const FormatError& error) {
    throw FormatError(std::string(where()) + ": " + error.what());
  } catch (const LimitError& error) {
    throw LimitError(std::string(where()) + ": " + error.what());
  }
}

}  // namespace vocable
