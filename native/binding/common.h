// What the binding files share. Only this folder knows Python, and it only converts.
#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>

#include "binding/gil.h"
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

// Of a string or a Buffer, whose data() may be null.
template <class Values>
nb::bytes bytes_of(const Values& values) {
  const char* const data = reinterpret_cast<const char*>(values.data());
  return nb::bytes(values.empty() ? "" : data, values.size() * sizeof *values.data());
}

// `errors` names Python's handler for bytes that are not UTF-8.
nb::object str_of(std::string_view text, const char* errors = "replace");

// `repr`, cut short, for a message.
std::string shown(nb::handle object);

// Takes ownership of a new reference, or throws the error that its absence stands for.
inline nb::object checked(PyObject* made) {
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

inline nb::object call(nb::handle function, nb::handle argument) {
  PyObject* const arguments[] = {argument.ptr()};
  return checked(call_python(function.ptr(), arguments, 1, nullptr));
}

// For Interrupt: takes the GIL and throws if a signal handler raises, as Ctrl-C's does.
void check_signals();

// Sets the Python error for the exception being handled.
void set_error() noexcept;

// The calls that are made once for each utterance bypass nanobind's dispatch, which would be a tenth of their time.
template <class Self, nb::object (Self::*kMethod)(PyObject* const*, Py_ssize_t, PyObject*)>
PyMethodDef fast_method(const char* name, const char* doc) {
  PyObject* (*const guarded)(PyObject*, PyObject* const*, Py_ssize_t, PyObject*) =
      [](PyObject* self, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) noexcept -> PyObject* {
    try {
      if (!nb::inst_ready(self)) raise("UsageError", "this object was never set up");
      return (nb::inst_ptr<Self>(self)->*kMethod)(arguments, count, keywords).release().ptr();
    } catch (...) {
      set_error();
      return nullptr;
    }
  };
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(guarded)), METH_FASTCALL | METH_KEYWORDS,
          doc};
}

void bind_steps(nb::module_& module);
void bind_rows(nb::module_& module);
void bind_encoder(nb::module_& module);
void bind_decoder(nb::module_& module);
void bind_corpus(nb::module_& module);
void bind_reports(nb::module_& module);
void bind_training(nb::module_& module);

}  // namespace vocable::binding
