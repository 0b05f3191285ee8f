// Cues from Python's words.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <atomic>
#include <optional>

#include "binding/common.h"
#include "subtitles/cues.h"

namespace vocable::binding {

namespace {

// Not a function's static, for the reason that binding/transcript.cpp gives.
std::array<PyObject*, 5> word_fields;

// `measure` gives the columns of a code point, and is asked once for each in the Basic Multilingual Plane.
std::string measure_widths(std::u32string_view text, nb::handle measure) {
  static std::array<std::atomic<char>, 0x10000> known;  // one more than the width
  std::string widths(text.size(), 0);
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char32_t code = text[at];
    char stored = code < known.size() ? known[code].load(std::memory_order_relaxed) : 0;
    if (stored == 0) {
      stored = char(1 + nb::cast<int>(call(measure, nb::int_(std::uint32_t(code)))));
      if (code < known.size()) known[code].store(stored, std::memory_order_relaxed);
    }
    widths[at] = char(stored - 1);
  }
  return widths;
}

// `heard_until` has a time for each word, and `closing` the index of each segment's last word, in order. `find_breaks`
// gives the places where a line may start, and `opens` takes a word's number. None if a word has no times.
nb::object make_cues(const nb::str& given, nb::handle measure, const nb::tuple& all_words,
                     const std::vector<double>& heard_until, const std::vector<std::size_t>& closing,
                     nb::handle find_breaks, nb::handle opens, const subtitles::Layout& layout) {
  const std::u32string text = code_points_of(given);
  const std::string widths = measure_widths(text, measure);
  std::vector<subtitles::Word> words;
  std::vector<std::size_t> numbers;
  words.reserve(all_words.size()), numbers.reserve(all_words.size());
  for (std::size_t i = 0; i < all_words.size(); ++i) {
    std::array<nb::object, word_fields.size()> values;
    for (std::size_t k = 0; k < values.size(); ++k)
      values[k] = checked(PyObject_GetAttr(all_words[i].ptr(), word_fields[k]));
    const auto& [own, index, start, end, heard] = values;
    if (!is_true(heard)) continue;
    if (start.is_none() || end.is_none() || i >= heard_until.size()) return nb::none();
    const std::size_t at = nb::cast<std::size_t>(index), stop = std::min(at + nb::len(own), text.size());
    if (at >= stop) continue;
    words.push_back({at, stop, nb::cast<double>(start), heard_until[i], nb::cast<double>(end),
                     std::ranges::binary_search(closing, at)});
    numbers.push_back(i);
  }
  std::optional<std::vector<std::size_t>> breaks;
  const auto may_start_line = [&](std::size_t at) {
    if (!breaks) breaks = nb::cast<std::vector<std::size_t>>(call(find_breaks, given));
    return std::ranges::binary_search(*breaks, at);
  };
  const auto opens_sentence = [&](std::size_t word) { return is_true(call(opens, nb::int_(numbers[word]))); };
  nb::list made;
  for (const auto& cue : subtitles::make_cues({text, widths, may_start_line, opens_sentence}, words, layout)) {
    nb::list lines;
    for (const std::u32string& line : cue.lines) lines.append(str_of(line));
    made.append(nb::make_tuple(cue.start, cue.end, lines));
  }
  return made;
}

std::string format_time(std::uint64_t time, char point) {
  const auto two = [](std::uint64_t number) {
    return std::string{char('0' + number / 10 % 10), char('0' + number % 10)};
  };
  const std::uint64_t hours = time / 3'600'000;
  return (hours < 100 ? two(hours) : std::to_string(hours)) + ':' + two(time / 60'000 % 60) + ':' +
         two(time / 1000 % 60) + point + two(time % 1000 / 10) + char('0' + time % 10);
}

}  // namespace

void bind_subtitles(nb::module_& module) {
  nb::class_<subtitles::Layout>(module, "CueLayout")
      .def("__init__",
           [](subtitles::Layout* self, std::uint32_t width, std::uint32_t lines, double pause, double most,
              double least, bool balance) { new (self) subtitles::Layout{width, lines, pause, most, least, balance}; });
  std::ranges::transform(std::array{"text", "index", "start", "end", "heard"}, word_fields.begin(),
                         [](const char* name) { return checked(PyUnicode_InternFromString(name)).release().ptr(); });
  module.def("make_cues", make_cues,
             nb::sig("def make_cues(*arguments: object) -> list[tuple[int, int, list[str]]] | None"));
  module.def("format_period", [](std::uint64_t start, std::uint64_t end, char point) {
    return format_time(start, point) + " --> " + format_time(end, point);
  });
  module.def("splits_syllable", [](const nb::str& text, std::size_t at) {
    const std::size_t first = at - std::min(at, subtitles::kSyllableContext);
    const nb::str near =
        nb::steal<nb::str>(checked(PyUnicode_Substring(text.ptr(), Py_ssize_t(first), Py_ssize_t(at + 1))).release());
    return at > 0 && at < nb::len(text) && subtitles::splits_syllable(code_points_of(near), at - first);
  });
}

}  // namespace vocable::binding
