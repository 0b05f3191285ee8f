#include "binding/common.h"

#include <new>

#include "errors.h"

namespace vocable::binding {

namespace {

void set_named_error(const char* name, const std::string& message) noexcept {
  const nb::object errors = nb::steal(PyImport_ImportModule("vocable.errors"));
  const nb::object kind = nb::steal(errors ? PyObject_GetAttrString(errors.ptr(), name) : nullptr);
  const nb::object text =
      nb::steal(kind ? PyUnicode_DecodeUTF8(message.data(), Py_ssize_t(message.size()), "replace") : nullptr);
  if (text) PyErr_SetObject(kind.ptr(), text.ptr());
}

}  // namespace

void raise(const char* error, const std::string& message) {
  set_named_error(error, message);
  throw nb::python_error();
}

std::string shown(nb::handle object) {
  return nb::str(nb::module_::import_("vocable.errors").attr("shown")(object)).c_str();
}

Text text_of(nb::handle object) {
  PyObject* text = object.ptr();
  if (!PyUnicode_Check(text)) [[unlikely]] {
    raise("WrongTypeError",
          "text must be a str, not " + shown(object) + (PyBytes_Check(text) ? ". Decode it first." : ""));
  }
#if PY_VERSION_HEX < 0x030C0000
  if (PyUnicode_READY(text) != 0) throw nb::python_error();
#endif
  return {PyUnicode_DATA(text), std::size_t(PyUnicode_GET_LENGTH(text)),
          PyUnicode_IS_ASCII(text) ? 0u : std::uint32_t(PyUnicode_KIND(text))};
}

void check_signals() {
  const WithGil gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void set_error() noexcept {
  try {
    throw;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const FormatError& error) {
    set_named_error("FormatError", error.what());
  } catch (const LimitError& error) {
    set_named_error("LimitError", error.what());
  } catch (const UnsupportedError& error) {
    set_named_error("UnsupportedError", error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

}  // namespace vocable::binding
