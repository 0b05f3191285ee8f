// Encoding, as Python calls it.
#include "encoder.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "batch.h"
#include "binding/objects.h"
#include "errors.h"

namespace vocable::binding {

namespace {

// Below this many characters, letting go of the GIL and winning it back costs more than the work.
constexpr std::size_t kLongText = 1 << 13;

// A Model, until an Encoder takes it.
struct OwnedModel {
  std::unique_ptr<Model> model;
};

struct EncoderParts {
  std::shared_ptr<const Pipeline> pipeline;
  SharedVocabulary vocabulary;
  UnknownOptions unknown;
  bool swapped, by_spelling, needs_gil;
  Encoder::Shape shape;
};

class PythonEncoder {
 public:
  PythonEncoder(const EncoderParts& parts, std::unique_ptr<Model> model, nb::object spell, std::string refusal)
      : encoder_(parts.pipeline,
                 Segmenter(std::move(model), parts.vocabulary, parts.unknown, parts.swapped, parts.by_spelling),
                 parts.shape),
        vocabulary_(parts.vocabulary),
        needs_gil_(parts.needs_gil),
        ints_(std::size_t(parts.vocabulary->size())),
        tokens_(std::size_t(parts.vocabulary->size()), parts.unknown.id),
        spell_(std::move(spell)),
        refusal_(std::move(refusal)) {}

  nb::object encode(PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
    EncodeOptions options;
    const nb::handle text = read_arguments(arguments, count, keywords, &options);
    const Encoder::Loan scratch(encoder_);
    return ints_.list(run(text, options, *scratch));
  }

  nb::object tokenize(PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
    return tokens_and_ids(read_arguments(arguments, count, keywords, nullptr), {});
  }

  nb::object sample(nb::handle text, std::uint64_t seed, double strength) {
    Sampler sampler(seed, strength);
    return tokens_and_ids(text, {.sampler = &sampler});
  }

  nb::list trace(nb::handle object, bool allow_special, bool add_special) {
    const Text text = checked_text(object);
    std::vector<TracedToken> tokens;
    const Encoder::Loan scratch(encoder_);
    EncodeOptions options{allow_special, add_special};
    run_for(text, options, [&] { tokens = encoder_.trace(text, options, *scratch); });
    nb::list listed;
    for (const auto& [id, origin, lost] : tokens)
      listed.append(nb::make_tuple(id, origin.begin, origin.end, lost ? spelled(*lost) : nb::none()));
    return listed;
  }

  // Each string is kept alive here, whatever other threads do to the list.
  nb::tuple encode_batch(const nb::list& list, unsigned threads, bool allow_special, bool add_special,
                         bool wants_loss) {
    refuse_if_decode_only();
    const std::span<PyObject*> objects(items_of(list), list.size());
    std::vector<nb::object> kept;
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
    return run_batch([&] { return std::move(texts); }, threads, {allow_special, add_special}, wants_loss);
  }

  nb::tuple encode_lines(const nb::bytes& data, unsigned threads, bool allow_special, bool add_special,
                         bool wants_loss) {
    refuse_if_decode_only();
    return run_batch([lines = view_of(data)] { return split_lines(lines); }, threads, {allow_special, add_special},
                     wants_loss);
  }

  nb::object pickles_as;  // so that `tok.encode` can be sent to a worker

 private:
  static nb::handle read_arguments(PyObject* const* arguments, Py_ssize_t count, PyObject* keywords,
                                   EncodeOptions* options) {
    PyObject* text = count == 1 ? arguments[0] : nullptr;
    for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); ++i) {
      PyObject* const name = PyTuple_GET_ITEM(keywords, i);
      const auto is = [name](const char* wanted) { return PyUnicode_CompareWithASCIIString(name, wanted) == 0; };
      bool* flag = !options              ? nullptr
                   : is("allow_special") ? &options->allow_special
                   : is("add_special")   ? &options->add_special
                                         : nullptr;
      if (flag) {
        const int truth = PyObject_IsTrue(arguments[count + i]);
        if (truth < 0) throw nb::python_error();
        *flag = truth;
      } else if (is("text") && count == 0) {
        text = arguments[i];
      } else {
        raise("WrongTypeError", "unexpected argument " + shown(name));
      }
    }
    if (!text) raise("WrongTypeError", "expected one text, and any options by keyword");
    return text;
  }

  void refuse_if_decode_only() const {
    if (!refusal_.empty()) [[unlikely]]
      throw UnsupportedError(refusal_);
  }

  Text checked_text(nb::handle object) const {
    refuse_if_decode_only();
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

  std::span<const Id> run(nb::handle object, EncodeOptions options, Scratch& scratch) const {
    const Text text = checked_text(object);
    scratch.ids.clear();
    run_for(text, options, [&] { encoder_.encode(text, options, scratch, scratch.ids); });
    return scratch.ids.view();
  }

  nb::object spelled(std::string_view token) const {
    return spell_.is_none() ? str_of(token) : call(spell_, bytes_of(token));
  }

  nb::object tokens_and_ids(nb::handle text, EncodeOptions options) {
    const Encoder::Loan scratch(encoder_);
    options.keep_lost = true;
    return tokens_.lists(run(text, options, *scratch), [&](Id id) {
      if (id < 0) return spelled(scratch->lost.text(id));
      return kAlwaysText.has(vocabulary_->kinds[id]) ? str_of((*vocabulary_)[id]) : spelled((*vocabulary_)[id]);
    });
  }

  template <class Texts>
  nb::tuple run_batch(Texts texts, unsigned threads, EncodeOptions options, bool wants_loss) const {
    Interrupt interrupt(check_signals);
    options.interrupt = &interrupt;
    LossReport report;
    Rows rows;
    {
      const NoGil no_gil;
      rows = vocable::encode_batch(encoder_, texts(), options, needs_gil_ ? 1 : std::max(threads, 1u),
                                   wants_loss ? &report : nullptr);
    }
    if (!wants_loss) return nb::make_tuple(std::move(rows), nb::none());
    nb::dict counts, none;
    for (const auto& [text, count] : report.counts) counts[spelled(text)] = count;
    const bool drops = encoder_.segmenter().unknown_id() == kNoId;
    return nb::make_tuple(std::move(rows), nb::make_tuple(drops ? none : counts, drops ? counts : none, report.rows));
  }

  Encoder encoder_;
  SharedVocabulary vocabulary_;
  bool needs_gil_;
  IntsById ints_;
  TokensById tokens_;
  nb::object spell_;  // from bytes to their letters; None where tokens are text
  std::string refusal_;
};

void bind_models(nb::module_& module) {
  using Shared = std::shared_ptr<Vocabulary>;
  nb::class_<OwnedModel>(module, "Model")
      .def_static("bpe",
                  [](Shared pieces, unsigned rank, const nb::bytes& merges, bool whole_spans, std::string prefix,
                     std::string suffix, Id unknown, bool fuse, bool byte_fallback) {
                    const auto by = BpeOptions::Rank(std::min<unsigned>(rank, BpeOptions::kScores));
                    return OwnedModel{make_bpe(
                        pieces, {by, view_of(merges), whole_spans, prefix, suffix, {unknown, fuse, byte_fallback}})};
                  })
      .def_static("sentencepiece_unigram",
                  [](Shared pieces, const std::vector<std::pair<Id, double>>& rescored) {
                    return OwnedModel{make_sentencepiece_unigram(pieces, rescored)};
                  })
      .def_static("tokenizers_unigram",
                  [](Shared pieces, Id unknown) { return OwnedModel{make_tokenizers_unigram(pieces, unknown)}; })
      .def_static("wordpiece", [](Shared pieces, const std::string& prefix,
                                  std::size_t most) { return OwnedModel{make_wordpiece(pieces, prefix, most)}; })
      .def_static("words", [](Shared pieces, const nb::bytes& words, const nb::bytes& word_offsets,
                              const nb::bytes& spellings, const nb::bytes& spelling_offsets, std::string starts_word) {
        return OwnedModel{make_words(pieces, {view_of(words), view_of(word_offsets)},
                                     {view_of(spellings), view_of(spelling_offsets)}, starts_word)};
      });
}

}  // namespace

void bind_encoder(nb::module_& module) {
  using namespace nb::literals;
  bind_models(module);
  static PyMethodDef methods[] = {
      fast_method<PythonEncoder, &PythonEncoder::encode>(
          "encode",
          "encode($self, text, *, allow_special=False, add_special=False)\n--\n\nReturn the ids of `text`. See "
          "Tokenizer.encode."),
      fast_method<PythonEncoder, &PythonEncoder::tokenize>(
          "tokenize", "tokenize($self, text)\n--\n\nReturn (tokens, ids). See Tokenizer.tokenize."),
      {}};
  static PyType_Slot slots[] = {{Py_tp_methods, methods}, {}};
  nb::class_<PythonEncoder>(module, "Encoder", nb::type_slots(slots))
      .def(
          "__init__",
          [](PythonEncoder* self, std::shared_ptr<Pipeline> pipeline, OwnedModel& model,
             std::shared_ptr<Vocabulary> vocabulary, Id unknown, bool fuse, bool byte_fallback, bool swapped,
             bool by_spelling, bool presplit, bool word_gaps,
             std::optional<std::vector<std::uint32_t>> by_character_but, CodeRanges spaced, bool needs_gil,
             std::vector<Id> before, std::vector<Id> after, nb::object spell, std::string refusal) {
            if (!model.model) throw FormatError("a model serves one encoder");
            for (const auto* ids : {&before, &after}) {
              for (const Id id : *ids) vocabulary->check(id, "the template");
            }
            const EncoderParts parts{pipeline,
                                     vocabulary,
                                     {unknown, fuse, byte_fallback},
                                     swapped,
                                     by_spelling,
                                     needs_gil,
                                     {presplit, word_gaps, by_character_but, spaced, before, after}};
            new (self) PythonEncoder(parts, std::move(model.model), std::move(spell), std::move(refusal));
          },
          "pipeline"_a, "model"_a, "vocabulary"_a, "unknown"_a, "fuse"_a, "byte_fallback"_a, "swapped"_a,
          "by_spelling"_a, "presplit"_a, "word_gaps"_a, "by_character_but"_a.none(), "spaced"_a, "needs_gil"_a,
          "before"_a, "after"_a, "spell"_a.none(), "refusal"_a)
      .def("sample", &PythonEncoder::sample, nb::arg().none(), nb::arg(), nb::arg())
      .def("trace", &PythonEncoder::trace, nb::arg().none(), nb::arg(), nb::arg())
      .def("encode_batch", &PythonEncoder::encode_batch)
      .def("encode_lines", &PythonEncoder::encode_lines)
      .def_rw("pickles_as", &PythonEncoder::pickles_as)
      .def("__reduce__", [](const PythonEncoder& self) { return self.pickles_as; });
}

}  // namespace vocable::binding
