// Encoding, as Python calls it.
#include "encode/encoder.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "binding/arrow.h"
#include "binding/objects.h"
#include "encode/batch.h"
#include "encode/lines.h"

namespace vocable::binding {

namespace {

// Below this many characters, letting go of the GIL and winning it back costs more than the work.
constexpr std::size_t kLongText = 1 << 13;

// What `allow_special` may name. A protected token that is not special is found anyway.
Column special_names(const spec::Spec& spec) {
  Column names;
  for (const Id id : spec.special) names.push_back((*spec.vocabulary)[id]);
  for (const spec::Step& step : spec.steps) {
    if (const auto* protect = std::get_if<spec::Protect>(&step)) {
      for (const spec::ProtectedToken& token : protect->tokens) names.push_back(token.text);
    }
  }
  return names;
}

class PythonEncoder {
 public:
  PythonEncoder(const spec::Spec& spec, nb::handle compile_regex, const std::vector<std::string>& disabled)
      : encoder_(spec, all_paths_but(disabled), python_regex(compile_regex, needs_gil_)),
        vocabulary_(spec.vocabulary),
        special_names_(special_names(spec)),
        special_index_(special_names_),
        ints_(std::size_t(vocabulary_->size())),
        tokens_(std::size_t(vocabulary_->size()), spec.unknown.id) {}

  std::vector<std::string> fast_paths() const {
    std::vector<std::string> names;
    for (const auto& [path, name] : kFastPathNames) {
      if (encoder_.paths()[path]) names.emplace_back(name);
    }
    return names;
  }

  nb::object encode(Arguments arguments) {
    const auto [object, allow_special, add_special, continuation] =
        arguments.read({"text", "allow_special", "add_special", "continuation"});
    const SpecialArgument allowed = read_special(allow_special);
    const EncodeOptions options{
        .allow_special = allowed, .add_special = is_true(add_special), .continues = is_true(continuation)};
    const Text text = checked_text(object);
    const Encoder::Lease scratch(encoder_, text.size);
    return ints_.list(run(text, options, *scratch));
  }

  std::size_t count(nb::handle object, nb::handle allow_special, bool add_special) const {
    const SpecialArgument allowed = read_special(allow_special);
    const Text text = checked_text(object);
    const Encoder::Lease scratch(encoder_, text.size);
    return run(text, {allowed, add_special}, *scratch).size();
  }

  void check_special(nb::handle allow_special) const { read_special(allow_special); }

  nb::object tokenize(Arguments arguments) { return tokens_and_ids(arguments.read({"text"})[0], {}); }

  nb::object sample(nb::handle text, std::uint64_t seed, double strength) {
    Sampler sampler(seed, strength);
    return tokens_and_ids(text, {.sampler = &sampler});
  }

  nb::list trace(nb::handle object, nb::handle allow_special, bool add_special) {
    const Text text = checked_text(object);
    std::vector<TracedToken> tokens;
    const Encoder::Lease scratch(encoder_);
    const SpecialArgument allowed = read_special(allow_special);
    EncodeOptions options{allowed, add_special};
    run_for(text, options, [&] { tokens = encoder_.trace(text, options, *scratch); });
    nb::list listed;
    for (const auto& [id, origin, lost, matched, word] : tokens)
      listed.append(nb::make_tuple(id, origin.begin, origin.end, lost ? spelled(*lost) : nb::none()));
    return listed;
  }

  nb::tuple encode_batch(const nb::list& list, unsigned threads, nb::handle allow_special, bool add_special,
                         bool wants_loss) {
    const SpecialArgument allowed = read_special(allow_special);  // first, as it may run code that changes the list
    std::vector<nb::object> kept;
    std::vector<Text> texts = keep_texts(list, kept);
    return run_batch([&](Interrupt&) { return std::move(texts); }, threads, {allowed, add_special}, wants_loss);
  }

  // `trim` numbers a value of Spec.trim_offsets, in place of the Spec's. `special_ends` is AllowedSpecial::ends.
  Rows locate_batch(const nb::list& list, unsigned threads, nb::handle allow_special, bool add_special,
                    std::optional<unsigned> trim, const std::vector<std::uint32_t>& special_ends) {
    const SpecialArgument allowed = read_special(allow_special);
    std::vector<nb::object> kept;
    const std::vector<Text> texts = keep_texts(list, kept);
    Interrupt interrupt(check_signals);
    EncodeOptions options{allowed, add_special, &interrupt};
    options.allow_special.ends = special_ends;
    return without_gil([&] {
      return vocable::locate_batch(encoder_, texts, options, needs_gil_ ? 1 : std::max(threads, 1u),
                                   trim ? std::optional(spec::Spec::Trim(std::min(*trim, 2u))) : std::nullopt);
    });
  }

  nb::tuple encode_lines(nb::handle data, unsigned threads, nb::handle allow_special, bool add_special,
                         bool wants_loss) {
    Py_buffer view;
    if (PyObject_GetBuffer(data.ptr(), &view, PyBUF_SIMPLE) != 0) throw nb::python_error();
    const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> held(&view, PyBuffer_Release);
    const std::string_view lines(static_cast<const char*>(view.buf), std::size_t(view.len));
    return run_batch([&](Interrupt& interrupt) { return split_lines(lines, threads, interrupt); }, threads,
                     {read_special(allow_special), add_special}, wants_loss);
  }

  // None if the array is not one of strings.
  nb::object encode_arrow(nb::handle array, unsigned threads, nb::handle allow_special, bool add_special,
                          bool wants_loss) {
    const ArrowTexts arrow(array);
    if (!arrow.are_strings()) return nb::none();
    std::vector<Text> texts = arrow.texts();
    const auto checked_texts = [&](Interrupt& interrupt) {
      check_utf8(texts, threads, interrupt);
      return std::move(texts);
    };
    return run_batch(checked_texts, threads, {read_special(allow_special), add_special}, wants_loss);
  }

  nb::object pickles_as;  // gives what __reduce__ returns, so that `tok.encode` can be sent to a worker

 private:
  static FastPaths all_paths_but(const std::vector<std::string>& disabled) {
    FastPaths allowed = FastPaths().set();
    for (const std::string& name : disabled) {
      const auto found = std::ranges::find_if(kFastPathNames, [&](const auto& entry) { return entry.second == name; });
      if (found == kFastPathNames.end()) raise("UsageError", "there is no fast path named " + name);
      allowed.reset(found->first);
    }
    return allowed;
  }

  // Each string stays alive in `kept`, whatever other threads do to the list.
  static std::vector<Text> keep_texts(const nb::list& list, std::vector<nb::object>& kept) {
    const nb::ft_object_guard lock(list);
    const std::span<PyObject*> objects(items_of(list), list.size());
    std::vector<Text> texts;
    kept.reserve(objects.size());
    texts.reserve(objects.size());
    for (std::size_t i = 0; i < objects.size(); ++i) {
      prefetch(objects[std::min(i + 16, objects.size() - 1)]);
      const nb::object& object = kept.emplace_back(nb::borrow(objects[i]));
      if (!PyUnicode_Check(object.ptr()))
        raise("WrongTypeError", "text " + std::to_string(i) + " must be a str, not " + shown(object));
      texts.push_back(text_of(object));
    }
    return texts;
  }

  SpecialArgument read_special(nb::handle given) const {
    const auto sought = [this](const std::string& token) {
      std::string text = encoder_.special_text(token);
      if (special_index_.find(text) == kNoId && special_index_.find(token) == kNoId) {
        raise("UsageError", "allow_special names " + shown(str_of(token)) +
                                ", which is not a special token of this tokenizer. Its special_ids lists them.");
      }
      return text;
    };
    return {given, sought};
  }

  Text checked_text(nb::handle object) const {
    encoder_.check_encodes();
    return text_of(object);
  }

  template <class Work>
  static void run_for(const Text& text, EncodeOptions& options, Work work) {
    if (text.size < kLongText) [[likely]]
      return work();
    Interrupt interrupt(check_signals);
    options.interrupt = &interrupt;
    const NoGil no_gil;
    work();
  }

  std::span<const Id> run(const Text& text, EncodeOptions options, Scratch& scratch) const {
    scratch.ids.clear();
    run_for(text, options, [&] { encoder_.encode(text, options, scratch, scratch.ids); });
    return scratch.ids.view();
  }

  nb::object spelled(std::string_view token) const {
    return vocabulary_->on_bytes() ? str_of(vocabulary_->spell(token)) : str_of(token);
  }

  nb::object tokens_and_ids(nb::handle object, EncodeOptions options) {
    const Text text = checked_text(object);
    const Encoder::Lease scratch(encoder_, text.size);
    options.keep_lost = true;
    return tokens_.lists(run(text, options, *scratch), [&](Id id) {
      if (id >= 0) return str_of(vocabulary_->spelled(id));
      encoder_.check_may_lose(scratch->lost.text(id));
      return spelled(scratch->lost.text(id));
    });
  }

  template <class Texts>
  nb::tuple run_batch(Texts texts, unsigned threads, EncodeOptions options, bool wants_loss) const {
    Interrupt interrupt(check_signals);
    options.interrupt = &interrupt;
    LossReport report;
    Rows rows = without_gil([&] {
      return vocable::encode_batch(encoder_, texts(interrupt), options, needs_gil_ ? 1 : std::max(threads, 1u),
                                   wants_loss ? &report : nullptr);
    });
    if (!wants_loss) return nb::make_tuple(std::move(rows), nb::none());
    nb::dict counts, none;
    for (const auto& [text, count] : report.counts) counts[spelled(text)] = count;
    const bool drops = encoder_.unknown_id() == kNoId;
    return nb::make_tuple(std::move(rows), nb::make_tuple(drops ? none : counts, drops ? counts : none, report.rows));
  }

  bool needs_gil_ = false;  // set while the encoder is built
  Encoder encoder_;
  SharedVocabulary vocabulary_;
  Column special_names_;
  Index special_index_;
  IntsById ints_;
  TokensById tokens_;
};

}  // namespace

void bind_encoder(nb::module_& module) {
  nb::list names;
  for (const auto& entry : kFastPathNames) names.append(str_of(entry.second));
  module.attr("FAST_PATHS") = nb::tuple(names);
  module.def("cache_budget", [] { return cache_budget.load(); });
  module.def("set_cache_budget", [](std::size_t bytes) { cache_budget = bytes; });
  static PyMethodDef methods[] = {
      fast_method<PythonEncoder, &PythonEncoder::encode>(
          "encode", "encode($self, text, *, allow_special=False, add_special=False, continuation=False)\n--\n\n"),
      fast_method<PythonEncoder, &PythonEncoder::tokenize>("tokenize", "tokenize($self, text)\n--\n\n"),
      {}};
  static PyType_Slot slots[] = {{Py_tp_methods, methods}, {}};
  const auto anything = nb::arg().none();
  nb::class_<PythonEncoder>(module, "Encoder", nb::type_slots(slots))
      .def(nb::init<const spec::Spec&, nb::handle, const std::vector<std::string>&>())
      .def_static("set_doc", [](const char* name, const char* doc) { set_doc(methods, name, doc); })
      .def("fast_paths", &PythonEncoder::fast_paths)
      .def("count", &PythonEncoder::count, anything, anything, nb::arg())
      .def("check_special", &PythonEncoder::check_special, anything)
      .def("sample", &PythonEncoder::sample, anything, nb::arg(), nb::arg(),
           nb::sig("def sample(self, text: str, seed: int, strength: float, /) -> tuple[list[str], list[int]]"))
      .def("trace", &PythonEncoder::trace, anything, anything, nb::arg())
      .def("encode_batch", &PythonEncoder::encode_batch, nb::arg(), nb::arg(), anything, nb::arg(), nb::arg(),
           nb::sig("def encode_batch(self, texts: list[str], threads: int, allow_special: object, add_special: bool, "
                   "loss: bool, /) -> tuple[Rows, Any]"))
      .def("locate_batch", &PythonEncoder::locate_batch, nb::arg(), nb::arg(), anything, nb::arg(), anything, nb::arg())
      .def("encode_lines", &PythonEncoder::encode_lines, nb::arg(), nb::arg(), anything, nb::arg(), nb::arg())
      .def("encode_arrow", &PythonEncoder::encode_arrow, nb::arg(), nb::arg(), anything, nb::arg(), nb::arg())
      .def_rw("pickles_as", &PythonEncoder::pickles_as)
      .def("__reduce__", [](const PythonEncoder& self) { return self.pickles_as(); });
}

}  // namespace vocable::binding
