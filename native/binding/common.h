// What the binding files share. Only this folder knows Python, and it only converts.
#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

#include "parallel.h"
#include "utf8.h"

namespace vocable::binding {

namespace nb = nanobind;

// Raises the class of that name in vocable.errors.
[[noreturn]] void raise(const char* error, const std::string& message);

// The string's own storage, valid while the object lives; no GIL is needed to read it.
// Raises WrongTypeError for anything but a str.
Text text_of(nb::handle object);

inline std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

// For Interrupt: takes the GIL and throws if a signal handler raises, as Ctrl-C's does.
void check_signals();

}  // namespace vocable::binding
