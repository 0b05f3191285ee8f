// Decoding, as Python calls it.
#include "decode/decoder.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "binding/common.h"
#include "binding/ids.h"
#include "binding/per_thread.h"

namespace vocable::binding {

namespace {

DecodeOptions options_of(nb::handle skip_special, nb::handle errors, nb::handle spacing) {
  DecodeOptions options{is_true(skip_special)};
  if (spacing && !spacing.is_none() && !(options.natural_spacing = is_text(spacing, "natural")))
    raise("UsageError", "spacing must be 'natural' or None, not " + shown(spacing));
  if (!errors || errors.is_none()) return options;
  for (const auto& [name, handler] : {std::pair("strict", Errors::kStrict),
                                      {"replace", Errors::kReplace},
                                      {"ignore", Errors::kIgnore},
                                      {"backslashreplace", Errors::kBackslashReplace},
                                      {"surrogateescape", Errors::kSurrogateEscape}}) {
    if (is_text(errors, name)) options.errors = handler;
  }
  if (!options.errors) {
    raise("UsageError",
          "errors must be None, 'strict', 'replace', 'ignore', 'backslashreplace' or "
          "'surrogateescape', not " +
              shown(errors));
  }
  return options;
}

// Only errors="surrogateescape" leaves surrogates in the core's text.
nb::object decoded_str(std::string_view text) { return str_of(text, "surrogatepass"); }

// Reading ids can run Python code that decodes too, so a call takes these out of its owner while it runs.
class Buffers {
 public:
  Buffers() = default;
  explicit Buffers(PerThread<Buffers>& owners) : Buffers(&owners.get()) {}
  ~Buffers() {
    if (!owner_ || ids.capacity() + bytes.capacity() > 1 << 18) return;
    owner_->ids = std::move(ids);
    owner_->bytes = std::move(bytes);
  }

  Buffer<Id> ids;
  Buffer<char> bytes;

 private:
  explicit Buffers(Buffers* owner) : ids(std::move(owner->ids)), bytes(std::move(owner->bytes)), owner_(owner) {}

  Buffers* owner_ = nullptr;
};

// What pushing an id did to a stream in a state. Streams take the same few steps over and over, and to find a str is
// quicker than to make and free one.
struct RecentPush {
  std::uint32_t before, after;
  Id id = kNoId;
  nb::object text;
};
constexpr int kRecentPushBits = 13;

class PythonDecoder : public Decoder {
 public:
  using Decoder::Decoder;

  nb::object decode(Arguments arguments) {
    const auto [ids, skip_special, errors, spacing] = arguments.read({"ids", "skip_special", "errors", "spacing"});
    const DecodeOptions options =
        arguments.has_keywords() ? options_of(skip_special, errors, spacing) : DecodeOptions{};
    Buffers own(buffers);
    read_ids(tokens(), ids, own.ids, options.skip_special ? Skip::kNegative : Skip::kNothing);
    // Making the str checks the bytes anyway, so the filters are only needed if that fails.
    if (only_joins(options)) {
      if (nb::object text = str_if_valid(join(own, options.skip_special, !options.errors))) return text;
    }
    DecodeStream stream(*this, options);
    std::string text;
    stream.push(own.ids.view(), own.bytes, text);
    stream.finish(own.bytes, text);
    return decoded_str(text);
  }

  nb::bytes joined_bytes(nb::handle ids, bool skip_special) {
    Buffers own(buffers);
    read_ids(tokens(), ids, own.ids, skip_special ? Skip::kNegative : Skip::kNothing);
    return bytes_of(join(own, skip_special, false));
  }

  nb::list token_bytes(nb::handle ids, bool skip_special) {
    Buffers own(buffers);
    read_ids(tokens(), ids, own.ids);
    Joiner joiner(tokens(), skip_special, false);
    nb::list each;
    for (const Id& id : own.ids) {
      own.bytes.clear();
      joiner.push({&id, 1}, own.bytes);
      each.append(bytes_of(own.bytes));
    }
    return each;
  }

  std::vector<nb::bytes> byte_vocabulary() const {
    std::vector<nb::bytes> each;
    for (Id id = 0; id < Id(tokens().size()); ++id)
      each.push_back(bytes_of(tokens().has(id) && id != unknown_id() ? running_text(id) : std::string()));
    return each;
  }

  // Each item is an id, or the bytes of a token that has none.
  nb::object decode_tokens(nb::iterable items) {
    Buffers own(buffers);
    DecodeStream stream(*this, {});
    std::string text;
    for (const nb::handle item : items) {
      if (nb::isinstance<nb::bytes>(item)) {
        stream.push_spelled(view_of(nb::borrow<nb::bytes>(item)), own.bytes, text);
      } else {
        read_ids(tokens(), item, own.ids);
        stream.push(own.ids.view(), own.bytes, text);
      }
    }
    stream.finish(own.bytes, text);
    return decoded_str(text);
  }

  // SentencePiece's way: a piece that `ids` lacks is copied. None if such a one holds `▁`, or an item is no str.
  nb::object decode_pieces(nb::list pieces, nb::dict ids) {
    const nb::ft_object_guard lock(pieces);
    Buffers own(buffers);
    own.ids.clear();
    DecodeStream stream(*this, {});
    std::string text;
    for (Py_ssize_t i = 0; i < std::min<Py_ssize_t>(PyList_GET_SIZE(pieces.ptr()), 64); ++i)
      prefetch(PyList_GET_ITEM(pieces.ptr(), i));
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(pieces.ptr()); ++i) {
      const nb::object piece = nb::borrow(PyList_GET_ITEM(pieces.ptr(), i));
      if (!PyUnicode_CheckExact(piece.ptr())) return nb::none();
      if (const nb::object id = nb::steal(PyObject_GetItem(ids.ptr(), piece.ptr()))) {
        if (!PyLong_CheckExact(id.ptr()) || !tokens().has(small_value(id.ptr()))) return nb::none();
        own.ids.push_back(Id(small_value(id.ptr())));
        continue;
      }
      if (!PyErr_ExceptionMatches(PyExc_KeyError)) throw nb::python_error();
      PyErr_Clear();
      const nb::bytes spelled = nb::steal<nb::bytes>(PyUnicode_AsUTF8String(piece.ptr()));
      if (!spelled.is_valid()) PyErr_Clear();  // a surrogate
      if (!spelled.is_valid() || view_of(spelled).find(kSpaceMark) != std::string_view::npos) return nb::none();
      stream.push(own.ids.view(), own.bytes, text);
      own.ids.clear();
      stream.push_spelled(view_of(spelled), own.bytes, text);
    }
    stream.push(own.ids.view(), own.bytes, text);
    stream.finish(own.bytes, text);
    return decoded_str(text);
  }

  std::vector<Id> checked(nb::handle ids) {
    Buffers own(buffers);
    read_ids(tokens(), ids, own.ids);
    return {own.ids.begin(), own.ids.end()};
  }

  nb::object pickles_as;       // so that `tok.decode` can be sent to a worker
  PerThread<Buffers> buffers;  // its streams use them too
  PerThread<std::vector<RecentPush>> recent_pushes;

 private:
  std::string_view join(Buffers& own, bool skip_special, bool repair) const {
    own.bytes.clear();
    Joiner joiner(tokens(), skip_special, repair);
    joiner.push(own.ids.view(), own.bytes);
    joiner.finish(own.bytes);
    return {own.bytes.data(), own.bytes.size()};
  }
};

class PythonStream {
 public:
  PythonStream(nb::pointer_and_handle<PythonDecoder> decoder, nb::handle prompt, const DecodeOptions& options,
               StopFilter::Stops stops)
      : owner_(nb::borrow(decoder.h)),
        decoder_(decoder.p),
        skip_(options.skip_special ? Skip::kUnused : Skip::kNothing),
        stream_(*decoder_, options) {
    push_ids(prompt);
    start_ = std::make_shared<const DecodeStream>(stream_);
    if (!stops.empty()) stop_ = first_stop_ = StopFilter(std::make_shared<const StopFilter::Stops>(std::move(stops)));
  }

  static constexpr bool kChanges = true;

  nb::object push(Arguments arguments) {
    PyObject* const given = arguments.read({"ids"})[0].ptr();
    const std::int64_t one = PyLong_CheckExact(given) ? small_value(given) : -1;
    if (stop_ || !decoder_->tokens().has(one)) return push_ids(given);
    std::vector<RecentPush>& pushes = decoder_->recent_pushes.get();
    const std::optional<std::uint32_t> before = stream_.short_state();
    if (!before) return push_ids(given);
    if (pushes.empty()) pushes.resize(std::size_t{1} << kRecentPushBits);
    RecentPush& recent = pushes[quick_mix(*before, std::uint64_t(one)) >> (64 - kRecentPushBits)];
    if (recent.id == one && recent.before == *before) {
      stream_.set_short_state(recent.after);
      return recent.text;
    }
    nb::object text = push_ids(given);
    if (const auto after = stream_.short_state()) recent = {*before, *after, Id(one), text};
    return text;
  }

  nb::object flush(Arguments arguments) {
    arguments.expect_none();
    std::string text;
    Buffers own(decoder_->buffers);
    stream_.finish(own.bytes, text);
    cut_at_stop(text, true);
    restart();
    return decoded_str(text);
  }

  nb::object copy(Arguments arguments) {
    arguments.expect_none();
    return nb::cast(*this, nb::rv_policy::copy);
  }
  nb::object deepcopy(Arguments) { return nb::cast(*this, nb::rv_policy::copy); }

  nb::object reset(Arguments arguments) {
    arguments.expect_none();
    restart();
    stopped_ = nullptr;
    return nb::none();
  }

  std::optional<std::string> stopped() const { return stopped_ ? std::optional(*stopped_) : std::nullopt; }

 private:
  void restart() { stream_ = *start_, stop_ = first_stop_; }

  void cut_at_stop(std::string& text, bool final) {
    if (!stop_) return;
    stop_->feed(text, final);
    stopped_ = stop_->stopped();
  }

  nb::object push_ids(nb::handle ids) {
    Buffers own(decoder_->buffers);
    read_ids(decoder_->tokens(), ids, own.ids, skip_);
    std::string text;
    stream_.push(own.ids.view(), own.bytes, text);
    cut_at_stop(text, false);
    return decoded_str(text);
  }

  nb::object owner_;  // keeps the decoder alive
  PythonDecoder* decoder_;
  Skip skip_;
  DecodeStream stream_;
  std::shared_ptr<const DecodeStream> start_;  // as it stood after the prompt
  std::optional<StopFilter> stop_, first_stop_;
  const std::string* stopped_ = nullptr;  // which outlasts a flush
};

void bind_stream(nb::module_& module) {
  static PyMethodDef methods[] = {
      fast_method<PythonStream, &PythonStream::push>(
          "push",
          "push($self, ids)\n--\n\nTake one id or several, and return the text that has become certain: never half a "
          "character.\n\nArgs:\n    ids: One id, or several.\n\nRaises:\n    IdError: An id is outside the vocabulary, "
          "and skip_special is off. "
          "None of them is taken.\n\n`Tokenizer.stream` has an example."),
      fast_method<PythonStream, &PythonStream::flush>(
          "flush", "flush($self)\n--\n\nReturn the text that was held back, and start again as `reset` does."),
      fast_method<PythonStream, &PythonStream::copy>(
          "copy",
          "copy($self)\n--\n\nReturn a stream that goes on from here on its own, as a beam's hypothesis needs."),
      fast_method<PythonStream, &PythonStream::reset>(
          "reset", "reset($self)\n--\n\nForget all that was pushed since the prompt."),
      fast_method<PythonStream, &PythonStream::copy>("__copy__", "__copy__($self)\n--\n\n"),
      fast_method<PythonStream, &PythonStream::deepcopy>("__deepcopy__", "__deepcopy__($self, memo, /)\n--\n\n"),
      {}};
  static PyType_Slot slots[] = {{Py_tp_methods, methods}, {}};
  nb::class_<PythonStream>(
      module, "Stream", nb::type_slots(slots), nb::is_weak_referenceable(),
      "Decodes ids as they come, in constant time for each. Get one from `Tokenizer.stream`.\n\nThe pieces that `push` "
      "and `flush` return add up to `decode` of all the ids. After a prompt, they add up to what the later ids add to "
      "it. A stream belongs to one thread at a time.")
      .def_prop_ro("stopped", &PythonStream::stopped, nb::lock_self(),
                   "The stop string that ended the text, or None. After `flush` it stays until the next call.");
}

// Wraps the method `piece_to_id`, so that a str gives `self._table.get(piece, self._unknown)` with no Python frame.
nb::object table_first(nb::handle piece_to_id) {
  static PyObject* const kTable = PyUnicode_InternFromString("_table");
  static PyObject* const kUnknown = PyUnicode_InternFromString("_unknown");
  PyObject* (*const look_up)(PyObject*, PyObject* const*, Py_ssize_t, PyObject*) =
      [](PyObject* plain, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) -> PyObject* {
    if (count == 2 && !keywords && PyUnicode_CheckExact(arguments[1])) {
      PyObject* const table = PyObject_GetAttr(arguments[0], kTable);
      if (!table) return nullptr;
      PyObject* const id = Py_XNewRef(PyDict_GetItem(table, arguments[1]));
      Py_DECREF(table);
      return id ? id : PyObject_GetAttr(arguments[0], kUnknown);
    }
    return call_python(plain, arguments, count, keywords);
  };
  static PyMethodDef method{"piece_to_id", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(look_up)),
                            METH_FASTCALL | METH_KEYWORDS,
                            "piece_to_id(self, piece)\n--\n\nReturn the id of a piece, or the unknown id."};
  const nb::object function = nb::steal(PyCFunction_New(&method, piece_to_id.ptr()));
  if (!function) throw nb::python_error();
  return nb::steal(PyInstanceMethod_New(function.ptr()));
}

}  // namespace

const Decoder& decoder_of(nb::handle object) { return nb::cast<const PythonDecoder&>(object); }

void bind_decoder(nb::module_& module) {
  module.def("table_first", &table_first, nb::sig("def table_first(piece_to_id: object, /) -> typing.Any"));
  bind_stream(module);
  module.attr("UNSPACED_SCRIPTS") = nb::tuple(nb::cast(unspaced_scripts()));
  static PyMethodDef methods[] = {
      fast_method<PythonDecoder, &PythonDecoder::decode>(
          "decode", "decode($self, ids, *, skip_special=False, errors=None, spacing=None)\n--\n\n"),
      {}};
  static PyType_Slot slots[] = {{Py_tp_methods, methods}, {}};
  const auto anything = nb::arg().none();
  nb::class_<PythonDecoder>(module, "Decoder", nb::type_slots(slots))
      .def(nb::init<const spec::Spec&>())
      .def_static("set_doc", [](const char* name, const char* doc) { set_doc(methods, name, doc); })
      .def(
          "stream",
          [](nb::pointer_and_handle<PythonDecoder> self, nb::handle prompt, nb::handle skip_special, nb::handle errors,
             nb::handle spacing, StopFilter::Stops stops) {
            return PythonStream(self, prompt, options_of(skip_special, errors, spacing), std::move(stops));
          },
          anything, anything, anything, anything, nb::arg())
      .def("byte_vocabulary", &PythonDecoder::byte_vocabulary)
      .def("joined_bytes", &PythonDecoder::joined_bytes, anything, nb::arg())
      .def("token_bytes", &PythonDecoder::token_bytes, anything, nb::arg())
      .def("decode_tokens", &PythonDecoder::decode_tokens, nb::sig("def decode_tokens(self, tokens: object, /) -> str"))
      .def("decode_pieces", &PythonDecoder::decode_pieces,
           nb::sig("def decode_pieces(self, pieces: list, ids: dict, /) -> str | None"))
      .def("checked", &PythonDecoder::checked, anything)
      .def("only_joins", [](const PythonDecoder& self) { return self.only_joins({}); })
      .def("unspaced_ranges", [](const PythonDecoder& self) { return self.unspaced_ranges(); })
      .def_rw("pickles_as", &PythonDecoder::pickles_as)
      .def("__reduce__", [](const PythonDecoder& self) { return self.pickles_as(); });
}

}  // namespace vocable::binding
