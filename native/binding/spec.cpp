// The door: a packed Spec, or packed steps alone.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "base/errors.h"
#include "base/vectors.h"
#include "binding/common.h"
#include "binding/packer.h"
#include "corpus/vocabulary_json.h"
#include "encode/plan.h"
#include "spec/file.h"
#include "spec/piece_scan.h"
#include "steps/steps.h"

namespace vocable::binding {

namespace {

// A pattern with no scanner. It takes the GIL for each span.
class PythonMatcher final : public Matcher {
 public:
  explicit PythonMatcher(nb::object matches) : matches_(std::move(matches)) {}

  bool may_match_nothing() const override { return true; }

  std::size_t find(std::string_view text, std::size_t, Buffer<Range>& found) const override {
    const WithGil gil;
    std::size_t characters = 0, bytes = 0;
    const auto in_bytes = [&](nb::handle place) {
      const auto wanted = nb::cast<std::size_t>(place);
      if (wanted < characters) throw FormatError("a pattern must match from left to right, without overlaps");
      for (; characters < wanted && bytes < text.size(); ++characters) bytes += char_size(text[bytes]);
      return std::uint32_t(bytes);
    };
    for (const nb::handle match : call(matches_, nb::str(text.data(), text.size())))
      found.push_back({in_bytes(match[0]), in_bytes(match[1])});
    return text.size();
  }

 private:
  nb::object matches_;
};

// For each character that the steps leave, where in the text it came from.
class OriginSink final : public Sink {
 public:
  void spans(const Span& whole, std::span<const Range> ranges) override {
    for (const Range range : ranges) token(kNoId, whole.slice(range.begin, range.end));
  }
  void token(Id, const Span& span) override {
    for (std::size_t at = 0; at < span.text.size(); at += char_size(span.text[at]))
      starts.push_back(span.origins[at].begin);
  }

  std::vector<std::uint32_t> starts;
};

}  // namespace

HostRegex python_regex(nb::handle compile, bool& used) {
  return [compile, &used](const std::string& regex) {
    used = true;
    return std::make_shared<PythonMatcher>(call(compile, str_of(regex)));
  };
}

void bind_spec(nb::module_& module) {
  nb::class_<spec::Spec>(module, "Spec")
      .def("__init__",
           [](spec::Spec* self, const nb::bytes& packed) { new (self) spec::Spec(spec::read_spec(view_of(packed))); })
      .def_static(
          "of_file", [](const nb::bytes& file) { return spec::read_file(view_of(file)); }, nb::keep_alive<0, 1>())
      .def_prop_ro("has_tables", [](const spec::Spec& self) { return !self.tables.empty(); });

  module.def("write_file", [](const nb::bytes& packed) {
    const Plan plan = make_plan(spec::read_spec(view_of(packed)), FastPaths().set());
    return bytes_of(spec::write_file(view_of(packed), plan.segmenter.save_tables()));
  });

  module.def(
      "pack_value",
      [](nb::handle value, const std::string& path, nb::handle list_fields, const nb::bytes& header) {
        Packer packer{list_fields};
        packer.out.append(header.c_str(), header.size());
        packer.pack(value, [&] { return path; });
        return bytes_of(packer.out);
      },
      nb::arg().none(), nb::arg(), nb::arg(), nb::arg());

  nb::class_<JsonVocabulary>(module, "JsonVocabulary")
      .def(nb::init<>())
      .def("read",
           [](JsonVocabulary& self, const nb::bytes& file) {
             return self.tokens.size() == 0 && self.read(view_of(file)) ? bytes_of(std::exchange(self.rest, {}))
                                                                        : nb::bytes("");
           })
      .def("__len__", [](const JsonVocabulary& self) { return self.tokens.size(); })
      .def("find", [](const JsonVocabulary& self, const nb::bytes& token) { return self.find(view_of(token)); })
      .def("find_each",
           [](const JsonVocabulary& self, const std::vector<std::string_view>& texts) {
             std::vector<Id> ids;
             for (const std::string_view text : texts) ids.push_back(self.find(text));
             return ids;
           })
      .def("take_added", [](JsonVocabulary& self) { return bytes_of(std::exchange(self.added, {})); })
      .def("merges", [](const JsonVocabulary& self) { return bytes_of(self.merges); })
      .def("column", [](const JsonVocabulary& self, bool on_bytes) {
        const std::optional<Column> column = on_bytes ? unspelled(self.tokens, Spelling::kGpt2) : self.tokens;
        if (!column) throw FormatError("a token is not in the letters of bytes");
        return nb::make_tuple(bytes_of(column->blob()), bytes_of(column->offsets()));
      });

  nb::class_<Pipeline>(module, "Pipeline")
      .def("__init__",
           [](Pipeline* self, const nb::bytes& packed, nb::handle compile_regex) {
             bool needs_gil = false;
             const FastPaths paths = FastPaths().set(kFusedRules).set(kBitmaskSplit).set(kAvx2, has_avx2());
             new (self) Pipeline(
                 build_pipeline(spec::read_steps(view_of(packed)), {}, paths, python_regex(compile_regex, needs_gil)));
           })
      .def("origins",
           [](const Pipeline& self, nb::handle text) {
             Interrupt interrupt(check_signals);
             PipelineScratch scratch;
             OriginSink sink;
             self.run(text_of(text), {{}, true, &interrupt}, scratch, sink);
             return std::move(sink.starts);
           })
      .def(
          "spans",
          [](const Pipeline& self, nb::handle text, nb::handle allow_special) {
            const SpecialArgument allowed(allow_special, std::identity());
            Interrupt interrupt(check_signals);
            return collect_spans(self, text_of(text), {allowed, false, &interrupt});
          },
          nb::arg().none(), nb::arg().none());

  module.def("runs_regex", [](const std::string& pattern) { return Regex::compile(pattern) != nullptr; });

  module.def("scan_pieces", [](const nb::bytes& file) -> nb::object {
    const std::optional<ScannedPieces> scanned = scan_pieces(view_of(file));
    if (!scanned) return nb::none();
    const Vocabulary& found = scanned->vocabulary;
    return nb::make_tuple(bytes_of(found.tokens.blob()), bytes_of(found.tokens.offsets()), bytes_of(found.kinds),
                          bytes_of(found.scores), scanned->bytes);
  });
}

}  // namespace vocable::binding
