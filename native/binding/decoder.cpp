// Decoding, as Python calls it.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unordered_map.h>
#include <nanobind/stl/vector.h>

#include "binding/common.h"
#include "decode.h"
#include "errors.h"

namespace vocable::binding {

namespace {

// The value of an exact int, or -1 if it is huge.
std::int64_t small_value(PyObject* number) {
#if PY_VERSION_HEX >= 0x030C0000
  const auto* value = reinterpret_cast<PyLongObject*>(number);
  return PyUnstable_Long_IsCompact(value) ? PyUnstable_Long_CompactValue(value) : -1;
#else
  if (Py_SIZE(number) == 1) [[likely]]
    return reinterpret_cast<PyLongObject*>(number)->ob_digit[0];
  int overflow = 0;
  return PyLong_AsLongLongAndOverflow(number, &overflow);
#endif
}

[[noreturn]] void raise_not_ids(nb::handle object) {
  PyErr_Clear();
  raise("WrongTypeError", "ids must be integers in one sequence, but found " + shown(object));
}

Id read_odd_id(const Decoder& decoder, nb::handle item) {
  const nb::object number = nb::steal(PyNumber_Index(item.ptr()));
  if (!number) raise_not_ids(item);
  const std::int64_t id = small_value(number.ptr());
  if (decoder.has(id)) return Id(id);
  const std::string size = std::to_string(decoder.size());
  raise("IdError", "the id " + shown(number) + " is not in the vocabulary" +
                       (std::uint64_t(id) < decoder.size() ? ": it lies in a gap among its " + size + " ids"
                                                           : ", whose " + size + " ids start at 0"));
}

// Up to the first that is not an exact int in the vocabulary. Returns how many those are.
Py_ssize_t read_plain_ids(const Decoder& decoder, PyObject* const* objects, Py_ssize_t count, Id* out) {
  for (Py_ssize_t i = 0; i < count; ++i) {
    if (!PyLong_CheckExact(objects[i])) [[unlikely]]
      return i;
    const std::int64_t id = small_value(objects[i]);
    if (!decoder.has(id)) [[unlikely]]
      return i;
    out[i] = Id(id);
  }
  return count;
}

// One id, or any iterable, array or tensor of them.
void read_ids(const Decoder& decoder, nb::handle given, Buffer<Id>& ids) {
  nb::object items = nb::borrow(given);
  if (!PyList_Check(items.ptr()) && !PyTuple_Check(items.ptr())) [[unlikely]] {
    if (PyUnicode_Check(items.ptr()) || PyBytes_Check(items.ptr())) raise_not_ids(given);
    if (!PyLong_Check(items.ptr()) && nb::hasattr(items, "tolist")) items = items.attr("tolist")();
    const bool is_one = !Py_TYPE(items.ptr())->tp_iter && !PySequence_Check(items.ptr());
    items = checked(is_one ? PyTuple_Pack(1, items.ptr()) : PySequence_Tuple(items.ptr()));
  }
  const Py_ssize_t count = Py_SIZE(items.ptr());
  Id* const out = ids.resize(std::size_t(count));
  const Py_ssize_t plain = read_plain_ids(decoder, PySequence_Fast_ITEMS(items.ptr()), count, out);
  if (plain == count) [[likely]]
    return;
  // Python code runs from here on, and could change a list. A tuple cannot change.
  items = checked(PySequence_Tuple(items.ptr()));
  if (Py_SIZE(items.ptr()) != count) raise("UsageError", "the ids changed while they were read");
  for (Py_ssize_t i = plain; i < count; ++i) out[i] = read_odd_id(decoder, PyTuple_GET_ITEM(items.ptr(), i));
}

struct PythonJoiner {
  std::shared_ptr<const Decoder> decoder;
  Joiner joiner;
};

// `tok.decode`. With no options it is all native; any other call goes to `general`.
class DecodeCall {
 public:
  DecodeCall(std::shared_ptr<Decoder> decoder, std::optional<std::string> errors, bool strip, nb::callable general,
             nb::object pickles_as)
      : decoder_(std::move(decoder)),
        errors_(std::move(errors)),
        strip_(strip),
        general_(std::move(general)),
        pickles_as_(std::move(pickles_as)) {}

  nb::object decode(PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
    if (count != 1 || keywords || !errors_) return checked(call_python(general_.ptr(), arguments, count, keywords));
    // Reading ids can run Python code that calls this again, so the buffers are taken out while in use.
    Buffer<Id> ids = std::move(ids_);
    Buffer<char> bytes = std::move(bytes_);
    read_ids(*decoder_, arguments[0], ids);
    bytes.clear();
    Joiner joiner(*decoder_, false, true);
    joiner.push(ids.view(), bytes);
    joiner.finish(bytes);
    nb::object text = str_of({bytes.data(), bytes.size()}, errors_->c_str());
    if (ids.size() + bytes.size() < kKeptBytes) {
      ids_ = std::move(ids);
      bytes_ = std::move(bytes);
    }
    return strip_ ? text.attr("strip")() : text;
  }

  nb::object pickles_as() const { return pickles_as_; }

 private:
  static constexpr std::size_t kKeptBytes = 1 << 18;

  std::shared_ptr<const Decoder> decoder_;
  std::optional<std::string> errors_;  // none where even a plain call needs Python
  bool strip_;
  nb::callable general_;
  nb::object pickles_as_;
  Buffer<Id> ids_;
  Buffer<char> bytes_;
};

void bind_joiner(nb::module_& module) {
  nb::class_<PythonJoiner>(module, "Joiner")
      .def("__init__", [](PythonJoiner* self, std::shared_ptr<Decoder> decoder, bool skip_special,
                          bool repair) { new (self) PythonJoiner{decoder, Joiner(*decoder, skip_special, repair)}; })
      .def("copy", [](const PythonJoiner& self) { return self; })
      .def(
          "push",
          [](PythonJoiner& self, nb::handle given) {
            Buffer<Id> ids;
            Buffer<char> out;
            read_ids(*self.decoder, given, ids);
            self.joiner.push(ids.view(), out);
            return bytes_of(out);
          },
          nb::arg().none())
      .def("push_spelled",
           [](PythonJoiner& self, const nb::bytes& token) {
             Buffer<char> out;
             self.joiner.push_spelled(view_of(token), out);
             return bytes_of(out);
           })
      .def("finish", [](PythonJoiner& self) {
        Buffer<char> out;
        self.joiner.finish(out);
        return bytes_of(out);
      });
}

}  // namespace

void bind_decoder(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Decoder>(module, "Decoder")
      .def(
          "__init__",
          [](Decoder* self, std::shared_ptr<Vocabulary> vocabulary, const std::vector<Id>& special,
             std::vector<std::pair<std::string, std::string>> replace, std::string separator,
             std::optional<std::string> continuation, std::string word_end, unsigned lead, unsigned repair,
             bool byte_tokens, std::optional<std::string> unknown_text, std::unordered_map<Id, std::string> respell,
             bool collapse_repeats) {
            for (const auto& entry : respell) vocabulary->check(entry.first, "a respelled token");
            new (self) Decoder(vocabulary,
                               {replace, separator, continuation, word_end, DecodeRules::Lead(lead),
                                DecodeRules::Repair(repair), byte_tokens, unknown_text, respell, collapse_repeats},
                               special);
          },
          "vocabulary"_a, "special"_a, "replace"_a, "separator"_a, "continuation"_a.none(), "word_end"_a, "lead"_a,
          "repair"_a, "byte_tokens"_a, "unknown_text"_a.none(), "respell"_a, "collapse_repeats"_a)
      .def(
          "checked",
          [](const Decoder& self, nb::handle given) {
            Buffer<Id> ids;
            read_ids(self, given, ids);
            return std::vector<Id>(ids.begin(), ids.end());
          },
          nb::arg().none());

  bind_joiner(module);

  static PyMethodDef methods[] = {fast_method<DecodeCall, &DecodeCall::decode>(
                                      "decode",
                                      "decode($self, ids, *, skip_special=False, errors=None, "
                                      "spacing=None)\n--\n\nReturn the text of `ids`. See Tokenizer.decode."),
                                  {}};
  static PyType_Slot slots[] = {{Py_tp_methods, methods}, {}};
  nb::class_<DecodeCall>(module, "DecodeCall", nb::type_slots(slots))
      .def(nb::init<std::shared_ptr<Decoder>, std::optional<std::string>, bool, nb::callable, nb::object>(), nb::arg(),
           nb::arg().none(), nb::arg(), nb::arg(), nb::arg())
      .def("__reduce__", &DecodeCall::pickles_as);
}

}  // namespace vocable::binding
