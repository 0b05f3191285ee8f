// The parts that a Spec is compiled from: vocabularies, matchers and pipelines.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "binding/common.h"
#include "errors.h"
#include "normalize/normalize.h"
#include "piece_scan.h"
#include "protect.h"

namespace vocable::binding {

namespace {

// A pattern with no scanner. It takes the GIL for each span.
class PythonMatcher final : public Matcher {
 public:
  explicit PythonMatcher(nb::callable matches) : matches_(std::move(matches)) {}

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
  nb::callable matches_;
};

struct SharedMatcher {
  std::shared_ptr<const Matcher> matcher;
};

// Python names a value of an enum by its place.
template <class Enum>
Enum value_of(unsigned place, Enum last) {
  if (place > unsigned(last)) throw FormatError("a step has an option that does not exist");
  return Enum(place);
}

void bind_pipeline(nb::module_& module) {
  using Listed = std::tuple<std::string, Id, bool, bool, bool, bool>;
  nb::class_<Pipeline>(module, "Pipeline")
      .def(nb::init<>())
      .def(
          "protect",
          [](Pipeline& self, const std::vector<Listed>& listed, bool whole, const Vocabulary* vocabulary) {
            std::vector<ProtectedToken> tokens;
            for (const auto& [text, id, special, lstrip, rstrip, single_word] : listed) {
              if (vocabulary && id != kNoId) vocabulary->check(id, "a protected token");
              if (text.size() > kMaxTokenBytes) throw LimitError("a protected token is over the limit of 8,000 bytes");
              tokens.push_back({text, id, special, lstrip, rstrip, single_word});
            }
            self.add(make_protect(std::move(tokens), whole));
          },
          nb::arg(), nb::arg(), nb::arg().none())
      .def(
          "protect_characters",
          [](Pipeline& self, const CodeRanges& ranges, const Vocabulary* vocabulary) {
            self.add(make_protect_characters(ranges, vocabulary ? *vocabulary : Vocabulary{}));
          },
          nb::arg(), nb::arg().none())
      .def("char_rules",
           [](Pipeline& self, const std::vector<std::pair<unsigned, CodeRanges>>& listed, bool squeeze) {
             std::vector<CharRule> rules;
             for (const auto& [kind, ranges] : listed)
               rules.push_back({value_of(kind, CharRule::kSpaceAround), ranges});
             self.add(make_char_rules(rules, squeeze));
           })
      .def("unicode_form",
           [](Pipeline& self, bool compose, bool compatible) { self.add(make_unicode_form(compose, compatible)); })
      .def("strip", [](Pipeline& self, bool left, bool right,
                       bool python_spaces) { self.add(make_strip(left, right, python_spaces)); })
      .def("drop_blank", [](Pipeline& self) { self.add(make_drop_blank()); })
      .def("prepend", [](Pipeline& self, std::string text) { self.add(make_prepend(std::move(text))); })
      .def("replace", [](Pipeline& self, const SharedMatcher& found,
                         std::string text) { self.add(make_replace(found.matcher, std::move(text))); })
      .def("mark_spaces",
           [](Pipeline& self, std::string marker, std::string written, unsigned prepend) {
             self.add(make_mark_spaces(std::move(marker), std::move(written), value_of(prepend, Prepend::kNever)));
           })
      .def("grapheme_map",
           [](Pipeline& self, const nb::bytes& charsmap) { self.add(make_grapheme_map(view_of(charsmap))); })
      .def("piece_normalize",
           [](Pipeline& self, const nb::bytes& charsmap, std::vector<std::string> keep, bool prefix, bool squeeze,
              bool escape, bool as_suffix, bool swapped) {
             self.add(make_piece_normalize(view_of(charsmap),
                                           {std::move(keep), prefix, squeeze, escape, as_suffix, swapped}));
           })
      .def("split",
           [](Pipeline& self, const SharedMatcher& found, unsigned behavior, bool invert) {
             self.add(make_split(found.matcher, value_of(behavior, Behavior::kFields), invert));
           })
      .def(
          "spans",
          [](const Pipeline& self, nb::handle text, bool allow_special) {
            Interrupt interrupt(check_signals);
            return collect_spans(self, text_of(text), {allow_special, false, &interrupt});
          },
          nb::arg().none(), nb::arg());
}

}  // namespace

void bind_steps(nb::module_& module) {
  module.def("scan_pieces", [](const nb::bytes& file) -> nb::object {
    const std::optional<ScannedPieces> scanned = scan_pieces(view_of(file));
    if (!scanned) return nb::none();
    const Vocabulary& found = scanned->vocabulary;
    return nb::make_tuple(bytes_of(found.tokens.blob()), bytes_of(found.tokens.offsets()), bytes_of(found.kinds),
                          bytes_of(found.scores), scanned->bytes);
  });
  nb::class_<Vocabulary>(module, "Vocabulary")
      .def("__init__",
           [](Vocabulary* self, const nb::bytes& blob, const nb::bytes& offsets, const nb::bytes& kinds,
              const nb::bytes& scores, bool on_bytes) {
             new (self) Vocabulary(Vocabulary::from_columns({view_of(blob), view_of(offsets)}, view_of(kinds),
                                                            view_of(scores), on_bytes));
           })
      .def("swapped", &Vocabulary::swapped)
      .def("has", [](const Vocabulary& self, const std::string& token) {
        for (Id id = 0; id < self.size(); ++id) {
          if (self[id] == token && self.kinds[id] == Kind::kNormal) return true;
        }
        return false;
      });

  nb::class_<SharedMatcher>(module, "Matcher")
      .def_static("literal", [](std::string text) { return SharedMatcher{make_literal(std::move(text))}; })
      .def_static("scanner", [](const std::string& name) { return SharedMatcher{make_scanner(name)}; })
      .def_static("python", [](nb::callable matches) {
        return SharedMatcher{std::make_shared<PythonMatcher>(std::move(matches))};
      });

  bind_pipeline(module);
}

}  // namespace vocable::binding
