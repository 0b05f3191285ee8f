// What the binding files share. Only this folder knows Python, and it only converts.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <string>
#include <string_view>

#include "base/parallel.h"
#include "binding/gil.h"
#include "steps/matcher.h"
#include "text/utf8.h"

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

inline nb::object str_of(std::u32string_view text) {
  PyObject* const made = PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, text.data(), Py_ssize_t(text.size()));
  return made ? nb::steal(made) : throw nb::python_error();
}

inline std::u32string code_points_of(const nb::str& given) {
  std::u32string text(nb::len(given), 0);
  if (!PyUnicode_AsUCS4(given.ptr(), reinterpret_cast<Py_UCS4*>(text.data()), Py_ssize_t(text.size()), 0))
    throw nb::python_error();
  return text;
}

nb::object str_if_valid(std::string_view text);  // or null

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

inline bool is_text(nb::handle object, const char* ascii) {
  return PyUnicode_Check(object.ptr()) && PyUnicode_CompareWithASCIIString(object.ptr(), ascii) == 0;
}

// False for an argument that was not given.
inline bool is_true(nb::handle object) {
  const int truth = object ? PyObject_IsTrue(object.ptr()) : 0;
  if (truth < 0) throw nb::python_error();
  return truth;
}

// The `allow_special` argument: a flag, "all", or the tokens that are allowed.
class SpecialArgument {
 public:
  // `sought` gives the text that the steps seek a token as.
  template <class Sought>
  SpecialArgument(nb::handle given, Sought sought) {
    if (!given || given.ptr() == Py_False) [[likely]]
      return;
    for (const std::string& token : read(given)) texts_.insert(sought(token));
  }
  operator AllowedSpecial() const { return {all_, texts_.empty() ? nullptr : &texts_}; }

 private:
  std::vector<std::string> read(nb::handle given);

  bool all_ = false;
  AllowedSpecial::Texts texts_;
};

// The arguments of a fast_method().
struct Arguments {
  PyObject* const* values;
  Py_ssize_t count;    // of those given by position
  PyObject* keywords;  // the names of the rest, or null

  bool has_keywords() const { return keywords != nullptr; }
  void expect_none() const {
    if (count != 0 || keywords) raise("WrongTypeError", "expected no arguments");
  }

  // The first is required, and the others go by keyword only. One that is not given is null.
  template <std::size_t kCount>
  std::array<nb::handle, kCount> read(const char* const (&names)[kCount]) const {
    std::array<nb::handle, kCount> found{count == 1 ? values[0] : nullptr};
    if (keywords || count != 1) [[unlikely]]
      read_keywords(names, found.data(), kCount);
    return found;
  }
  void read_keywords(const char* const* names, nb::handle* found, std::size_t size) const;
};

// The calls that are made once for each utterance bypass nanobind's dispatch, which would be a tenth of their time.
// Where there is no GIL, a class with the member kChanges is locked for the call.
template <class Self, nb::object (Self::*kMethod)(Arguments)>
PyMethodDef fast_method(const char* name, const char* doc) {
  PyObject* (*const guarded)(PyObject*, PyObject* const*, Py_ssize_t, PyObject*) =
      [](PyObject* self, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) noexcept -> PyObject* {
    try {
      if (!nb::inst_ready(self)) raise("UsageError", "this object was never set up");
      if constexpr (requires { Self::kChanges; }) {
        const nb::ft_object_guard lock(self);
        return (nb::inst_ptr<Self>(self)->*kMethod)({arguments, count, keywords}).release().ptr();
      }
      return (nb::inst_ptr<Self>(self)->*kMethod)({arguments, count, keywords}).release().ptr();
    } catch (...) {
      set_error();
      return nullptr;
    }
  };
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(guarded)), METH_FASTCALL | METH_KEYWORDS,
          doc};
}

// Gives the method `name` among `methods` the docstring of its twin in Python, so that it is written once.
inline void set_doc(PyMethodDef* methods, std::string_view name, const char* doc) {
  for (; methods->ml_name; ++methods)
    if (methods->ml_name == name) methods->ml_doc = (new std::string(methods->ml_doc + std::string(doc)))->c_str();
}

// `compile` takes a regex, and returns a function from a text to the (start, end) of each match.
// `used` is set if it is ever called, since such a pattern needs the GIL.
HostRegex python_regex(nb::handle compile, bool& used);

void bind_spec(nb::module_& module);
void bind_rows(nb::module_& module);
void bind_encoder(nb::module_& module);
void bind_decoder(nb::module_& module);
void bind_layout(nb::module_& module);
void bind_nbest(nb::module_& module);
void bind_hotwords(nb::module_& module);
void bind_align(nb::module_& module);
void bind_transcript(nb::module_& module);
void bind_subtitles(nb::module_& module);
void bind_corpus(nb::module_& module);
void bind_reports(nb::module_& module);
void bind_search(nb::module_& module);
void bind_training(nb::module_& module);

}  // namespace vocable::binding
