// Timed words as Python's objects.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "binding/ids.h"
#include "transcript/transcript.h"

namespace vocable::binding {

namespace {

using namespace transcript;
using transcript::Span;

nb::object number_or_none(double value) { return std::isnan(value) ? nb::none() : nb::object(nb::float_(value)); }

// Not a function's static: a thread that waited for one would keep a free-threaded Python from collecting garbage.
std::array<PyObject*, 5> word_fields;

// A frozen dataclass's own constructor would take longer than all the rest.
nb::list list_words(std::u32string_view text, std::span<const Word> words, nb::handle word_class) {
  auto* const type = reinterpret_cast<PyTypeObject*>(nb::cast<nb::type_object>(word_class).ptr());
  const nb::tuple none;
  nb::list made;
  for (const auto& [span, start, end, confidence, last_start] : words) {
    const nb::object word = checked(PyBaseObject_Type.tp_new(type, none.ptr(), nullptr));
    const nb::object values[] = {str_of(text.substr(span.first, span.second - span.first)), number_or_none(start),
                                 number_or_none(end), number_or_none(confidence), nb::int_(span.first)};
    for (std::size_t i = 0; i < word_fields.size(); ++i) {
      if (PyObject_GenericSetAttr(word.ptr(), word_fields[i], values[i].ptr()) != 0) throw nb::python_error();
    }
    made.append(word);
  }
  return made;
}

std::optional<Errors> errors_of(const std::optional<std::string>& name) {
  if (!name) return std::nullopt;
  return name == "strict"    ? Errors::kStrict
         : name == "ignore"  ? Errors::kIgnore
         : name == "replace" ? Errors::kReplace
                             : Errors::kBackslashReplace;
}

void check_sizes(std::size_t count, const Timing& timing, const Times& scores) {
  for (const Times* each : {&timing.starts, &timing.ends, &scores}) {
    if (!each->empty() && each->size() != count) throw UsageError("there must be one number for each token");
  }
}

template <class Work>
auto naming_the_option(Work work) {
  try {
    return work();
  } catch (const OtherWhisper& error) {
    const nb::object option =
        nb::module_::import_("vocable._util.options").attr("option")(nb::arg("num_languages") = error.languages);
    throw UsageError(error.what() + (", or the rank file with " + nb::cast<std::string>(option)) + '.');
  }
}

using ReaderState = std::tuple<bool, bool, std::optional<std::vector<std::string>>, bool, std::vector<Id>, bool>;

nb::tuple read_tokens(nb::handle given, const std::vector<Id>& ids, const ReaderState& state) {
  const Decoder& decoder = decoder_of(given);
  TokenReader reader;
  auto fields = std::tie(reader.in_prompt, reader.window_used, reader.opening, reader.at_start, reader.context,
                         reader.keeps_repeats);
  fields = state;
  checked_ids(decoder, reader.context);
  const Read read = naming_the_option([&] { return reader.read(decoder, checked_ids(decoder, ids)); });
  nb::list parts;
  for (const std::string& part : read.parts) parts.append(bytes_of(part));
  return nb::make_tuple(ReaderState(fields), read.kept, read.ids, parts, read.cuts, read.tags);
}

struct PythonFinder {
  std::unique_ptr<Read> read;
  WordFinder found;
};

void check_spans(std::span<const Span> spans, std::size_t size) {
  if (!std::ranges::all_of(spans, [&](Span span) { return span.first < span.second && span.second <= size; }))
    throw UsageError("a word must lie in the text");
}

// `cut` is vocable.speech.words.word_spans.
std::vector<Span> cut_by_dictionary(nb::handle cut, const WordFinder& found, bool cjk_words) {
  static const CharSet needy(unspaced_scripts()[kNeedsDictionary]);
  if (!cjk_words && std::ranges::none_of(found.text, [](char32_t code) { return needy.contains(code); }))
    return found.runs;
  const auto spans = nb::cast<std::vector<Span>>(cut(str_of(found.text), found.runs, cjk_words));
  return check_spans(spans, found.text.size()), spans;
}

// What becomes Python's lists only when it is read.
struct KeptTokens {
  std::vector<Id> ids;
  std::vector<std::string> tokens;
  Times timestamps;
};

// For vocable.speech.Transcript, with segments as tuples.
nb::tuple fields_of(Transcript made, nb::handle word_class) {
  nb::list segments, heard_until;
  for (const Segment& it : made.segments)
    segments.append(
        nb::make_tuple(str_of(made.text_of(made.span_of(it))), it.start, it.end, it.first_word, it.stop_word));
  for (const Word& word : made.words) {
    if (!std::isnan(word.last_start)) heard_until.append(word.last_start);
  }
  return nb::make_tuple(str_of(made.text), list_words(made.text, made.words, word_class), segments, made.broken_bytes,
                        str_of(made.spaced_text), heard_until, made.tags, made.timing.ends,
                        KeptTokens{std::move(made.ids), std::move(made.tokens), std::move(made.timing.starts)});
}

}  // namespace

void bind_transcript(nb::module_& module) {
  std::ranges::transform(std::array{"text", "start", "end", "confidence", "index"}, word_fields.begin(),
                         [](const char* name) { return checked(PyUnicode_InternFromString(name)).release().ptr(); });
  const auto anything = nb::arg().none();
  nb::class_<KeptTokens>(module, "KeptTokens")
      .def_ro("ids", &KeptTokens::ids)
      .def_ro("tokens", &KeptTokens::tokens)
      .def_ro("timestamps", &KeptTokens::timestamps);
  module.def("in_seconds", to_seconds);
  module.def("last_end", last_end);
  module.def("check_order", [](Times starts, Times ends) { check_order({std::move(starts), std::move(ends)}); });
  module.def("is_silent",
             [](nb::handle character) { return is_silent(PyUnicode_ReadChar(nb::cast<nb::str>(character).ptr(), 0)); });
  module.def("role_of", [](nb::handle decoder, Id id) {
    return int(role_of(decoder_of(decoder), checked_ids(decoder_of(decoder), {id})[0]));
  });
  module.def("marks_open_words", [](nb::handle decoder) { return decoder_of(decoder).marks_open_words(); });
  module.def("denormalize",
             [](nb::handle decoder, const std::string& text) { return decoder_of(decoder).denormalized(text); });
  module.def("read_tokens", read_tokens);
  module.def("find_runs", [](nb::handle decoder, const nb::str& given, bool cjk_words) {
    std::vector<Span> runs;
    find_runs(decoder_of(decoder), code_points_of(given), 0, cjk_words, runs);
    return runs;
  });
  module.def(
      "transcribe",
      [](nb::handle given, const std::vector<Id>& ids, Times starts, Times ends, Times scores,
         std::optional<double> frame_shift, double offset, const std::optional<std::string>& errors, bool cjk_words,
         bool keeps_repeats, const std::vector<std::pair<std::size_t, double>>& edges, nb::handle cut,
         nb::handle word_class) {
        const Decoder& decoder = decoder_of(given);
        Timing timing{std::move(starts), std::move(ends)};
        check_sizes(ids.size(), timing, scores);
        const Options options{
            frame_shift, offset, errors_of(errors), cjk_words, keeps_repeats, edges, [&](const WordFinder& found) {
              return cut_by_dictionary(cut, found, cjk_words);
            }};
        return fields_of(naming_the_option([&] {
                           return transcribe(decoder, checked_ids(decoder, ids), std::move(timing), std::move(scores),
                                             options);
                         }),
                         word_class);
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), anything, nb::arg(), anything, nb::arg(), nb::arg(),
      nb::arg(), nb::arg(), nb::arg());

  nb::class_<PythonFinder>(module, "WordFinder")
      .def(
          "__init__",
          [](PythonFinder* self, nb::handle decoder, const std::vector<Id>& ids, const std::vector<nb::bytes>& parts,
             const std::vector<std::size_t>& cuts, const std::optional<std::string>& errors, bool cjk_words) {
            if (checked_ids(decoder_of(decoder), ids).size() < parts.size()) throw UsageError("each part needs an id");
            auto made = std::make_unique<Read>(Read{{}, ids, {}, cuts, {}, {}});
            for (const nb::bytes& part : parts) made->parts.emplace_back(view_of(part));
            WordFinder found(decoder_of(decoder), *made, errors_of(errors), cjk_words);
            new (self) PythonFinder{std::move(made), std::move(found)};
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), anything, nb::arg(), nb::keep_alive<1, 2>())
      .def("trace",
           [](const PythonFinder& self) {
             const WordFinder& found = self.found;
             return nb::make_tuple(str_of(found.text), str_of(found.spaced_text), found.first, found.last, found.runs);
           })
      .def("words", [](const PythonFinder& self, const std::vector<Span>& spans, Times starts, Times ends,
                       const Times& scores, double earliest, nb::handle word_class) {
        const Timing timing{std::move(starts), std::move(ends)};
        check_sizes(timing.ends.size(), timing, scores);
        check_sizes(self.read->parts.size(), timing, scores);
        check_spans(spans, self.found.text.size());
        return list_words(self.found.text, self.found.words(spans, timing, scores, earliest), word_class);
      });
}

}  // namespace vocable::binding
