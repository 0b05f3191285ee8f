#include "binding/common.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "base/errors.h"
#include "text/utf16.h"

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

// Python's decoder starts out narrow and long, then widens and shrinks, which is most of its time on one utterance.
static PyObject* new_str(std::string_view text, const char* errors) {
  constexpr std::size_t kShortText = 2048;
  if (text.size() > 1 && text.size() <= kShortText) {
    if (is_ascii(text)) {
      nb::object made = checked(PyUnicode_New(Py_ssize_t(text.size()), 0x7F));
      std::memcpy(PyUnicode_DATA(made.ptr()), text.data(), text.size());
      return made.release().ptr();
    }
    std::uint16_t units[kShortText + kUtf16Slack];
    if (const auto [end, is_latin1] = to_utf16(text, units); end) {
      if (end - units == 1) return PyUnicode_FromOrdinal(units[0]);  // which may be shared
      PyObject* const made = checked(PyUnicode_New(end - units, is_latin1 ? 0xFF : 0xFFFF)).release().ptr();
      if (is_latin1) {
        std::transform(units, end, PyUnicode_1BYTE_DATA(made), [](std::uint16_t unit) { return Py_UCS1(unit); });
      } else {
        std::copy(units, end, PyUnicode_2BYTE_DATA(made));
      }
      return made;
    }
  }
  return PyUnicode_DecodeUTF8(text.data(), Py_ssize_t(text.size()), errors);
}

nb::object str_of(std::string_view text, const char* errors) { return checked(new_str(text, errors)); }

nb::object str_if_valid(std::string_view text) {
  PyObject* const made = new_str(text, "strict");
  if (made || !PyErr_ExceptionMatches(PyExc_UnicodeDecodeError)) return checked(made);
  PyErr_Clear();
  return {};
}

std::vector<std::string> SpecialArgument::read(nb::handle given) {
  const bool is_one = PyUnicode_Check(given.ptr());
  if (is_one ? is_text(given, "all") : !nb::isinstance<nb::iterable>(given)) {
    all_ = is_true(given);
    return {};
  }
  std::vector<std::string> tokens;
  for (const nb::handle token : is_one ? nb::make_tuple(given) : nb::borrow(given)) {
    if (!PyUnicode_Check(token.ptr()))
      raise("WrongTypeError", "allow_special must be True, False or a set of str, but holds " + shown(token));
    tokens.emplace_back(view_of(nb::bytes(token.attr("encode")("utf-8", "surrogatepass"))));
  }
  return tokens;
}

void Arguments::read_keywords(const char* const* names, nb::handle* found, std::size_t size) const {
  for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); ++i) {
    const nb::handle keyword = PyTuple_GET_ITEM(keywords, i);
    const auto* name = std::find_if(names, names + size, [&](const char* known) { return is_text(keyword, known); });
    if (name == names + size || found[name - names]) raise("WrongTypeError", "unexpected argument " + shown(keyword));
    found[name - names] = values[count + i];
  }
  if (!found[0] || count > 1)
    raise("WrongTypeError", std::string("expected the argument '") + names[0] + "', and any options by keyword");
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
  } catch (const UsageError& error) {
    set_named_error("UsageError", error.what());
  } catch (const LimitError& error) {
    set_named_error("LimitError", error.what());
  } catch (const BrokenTextError& error) {
    set_named_error("BrokenTextError", error.what());
  } catch (const UnsupportedError& error) {
    set_named_error("UnsupportedError", error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

}  // namespace vocable::binding
