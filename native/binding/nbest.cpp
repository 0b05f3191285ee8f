// A unigram model's n best segmentations, as Python calls them.
#include "nbest/nbest.h"

#include "binding/objects.h"
#include "segment/segmenter.h"

namespace vocable::binding {

namespace {

class PythonNBest {
 public:
  explicit PythonNBest(const spec::Spec& spec)
      : vocabulary_(checked_spec(spec).vocabulary),
        segmenter_(spec, {.compact = false, .cuts_at_marks = false}),
        scores_(segmenter_.model().pieces()),
        tokens_(std::size_t(vocabulary_->size()), spec.unknown.id) {}

  nb::list best(const nb::str& normalized, std::size_t count) {
    const std::string_view text = utf8_of(normalized);
    Interrupt interrupt(check_signals);
    const NBest paths(scores_, text, count, interrupt);
    nb::list found;
    for (std::size_t rank = 0; rank < paths.size(); ++rank)
      found.append(nb::make_tuple(paths.score(rank), tokens_and_ids(text, paths.pieces(rank))));
    return found;
  }

  nb::object sample(const nb::str& normalized, std::size_t count, std::uint64_t seed, double alpha) {
    const std::string_view text = utf8_of(normalized);
    Interrupt interrupt(check_signals);
    const NBest paths(scores_, text, count, interrupt);
    Sampler sampler(seed, alpha);
    return tokens_and_ids(text, paths.pieces(paths.draw(sampler)));
  }

 private:
  static const spec::Spec& checked_spec(const spec::Spec& spec) {
    if (!std::holds_alternative<spec::Unigram>(spec.segmenter) || spec.vocabulary->on_bytes())
      raise("UnsupportedError", "only a unigram model has n best segmentations");
    return spec;
  }

  static std::string_view utf8_of(const nb::str& text) {
    Py_ssize_t size = 0;
    const char* const data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
    if (data == nullptr) throw nb::python_error();
    if (std::size_t(size) > kMaxTextBytes) raise("LimitError", "the text is too long");
    return {data, std::size_t(size)};
  }

  nb::object tokens_and_ids(std::string_view text, std::span<const Piece> pieces) {
    constexpr Id kFirstLost = kLowestLostCharacter - 1;  // TokensById keeps nothing from here down
    std::vector<Id> ids;
    std::vector<std::string> lost;
    ids.reserve(pieces.size());
    segmenter_.resolve(
        text, pieces, [&](Id id, std::uint32_t, std::uint32_t) { ids.push_back(id); },
        [&](std::string_view spelling, std::uint32_t, std::uint32_t) {
          ids.push_back(kFirstLost - Id(lost.size()));
          lost.emplace_back(spelling);
        });
    return tokens_.lists(ids, [&](Id id) { return str_of(id < 0 ? lost[kFirstLost - id] : vocabulary_->spelled(id)); });
  }

  SharedVocabulary vocabulary_;
  Segmenter segmenter_;
  NBest::Scores scores_;
  TokensById tokens_;
};

}  // namespace

void bind_nbest(nb::module_& module) {
  nb::class_<PythonNBest>(module, "NBest")
      .def(nb::init<const spec::Spec&>())
      .def("best", &PythonNBest::best)
      .def("sample", &PythonNBest::sample,
           nb::sig(
               "def sample(self, text: str, count: int, seed: int, alpha: float, /) -> tuple[list[str], list[int]]"));
}

}  // namespace vocable::binding
