// Counting and the trainers, for vocable.training.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <optional>

#include "binding/common.h"
#include "training/bpe_trainer.h"
#include "training/counter.h"
#include "training/interrupt_poller.h"
#include "training/unigram_trainer.h"

namespace vocable::binding {
namespace {

using namespace nb::literals;
using namespace training;
using BytesList = std::vector<nb::bytes>;
using ScoredList = std::vector<std::pair<nb::bytes, double>>;

// Words with the text of their symbols. A trainer uses them up.
struct SpelledWords {
  Words words;
  std::vector<std::string> texts;
  std::optional<Alphabet> alphabet;  // absent where the symbols are tokens

  Words take() {
    if (words.symbols.empty()) throw FormatError("these words have been trained on already");
    return std::exchange(words, {});
  }
  const Alphabet& units() const {
    if (!alphabet) throw FormatError("unigram training needs words spelled in characters or bytes");
    return *alphabet;
  }
};

template <class Work>
auto interruptible(Work work) {
  const NoGil no_gil;
  Interrupt interrupt(check_signals);
  return work(interrupt);
}

template <class T>
std::vector<T> unpack(const nb::bytes& bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
  return values;
}

std::vector<std::string> strings(const BytesList& list) {
  std::vector<std::string> made;
  for (const nb::bytes& bytes : list) made.emplace_back(view_of(bytes));
  return made;
}

ScoredPieces scored(const ScoredList& list) {
  ScoredPieces made;
  for (const auto& [text, score] : list) made.emplace_back(view_of(text), score);
  return made;
}

nb::tuple columns(const Counter& counter, bool scaled) {
  std::string blob;
  std::vector<std::uint32_t> offsets{0};
  std::vector<Count> counts;
  counter.each(scaled, [&](std::string_view word, Count count) {
    if (blob.append(word).size() >= kEnd) throw LimitError("the corpus has too many distinct words: set a memory cap");
    offsets.push_back(std::uint32_t(blob.size()));
    counts.push_back(count);
  });
  return nb::make_tuple(bytes_of(blob), bytes_of(offsets), bytes_of(counts));
}

void merge(Counter& counter, const nb::bytes& blob, const nb::bytes& packed_offsets, const nb::bytes& packed_counts) {
  const auto offsets = unpack<std::uint32_t>(packed_offsets);
  const auto counts = unpack<Count>(packed_counts);
  if (offsets.size() != counts.size() + 1 || !std::is_sorted(offsets.begin(), offsets.end()) ||
      offsets.back() > blob.size()) {
    throw FormatError("the counts to merge are damaged");
  }
  Buffer<char> padded;
  std::ranges::copy(view_of(blob), padded.resize(blob.size()));
  const std::string_view text(padded.data(), padded.size());
  interruptible([&](Interrupt& interrupt) {
    SpanTable words;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (counts[i] != 0) words.add(text.substr(offsets[i], offsets[i + 1] - offsets[i]), counts[i]);
    }
    counter.merge(words, interrupt);
  });
}

nb::dict character_counts(const Counter& counter) {
  const auto counts = interruptible([&](Interrupt& interrupt) { return counter.characters(interrupt); });
  nb::dict characters;
  for (std::size_t code = 0; code < counts.size(); ++code) {
    if (counts[code] != 0) characters[checked(PyUnicode_FromOrdinal(int(code)))] = counts[code];
  }
  return characters;
}

SpelledWords take_words(Counter& counter, const BytesList& units, bool bytes, bool keep) {
  const Alphabet alphabet(strings(units), bytes);
  return interruptible([&](Interrupt& interrupt) {
    std::vector<std::string_view> texts;
    std::vector<std::pair<Count, std::size_t>> counts;
    texts.reserve(counter.size());
    counts.reserve(counter.size());
    InterruptPoller poller(interrupt);
    counter.each(true, [&](std::string_view word, Count count) {
      counts.emplace_back(count, texts.size());
      texts.push_back(word);
      poller.step();
    });
    const auto spell = [&](std::size_t word, Buffer<Symbol>& out) { alphabet.spell(texts[word], out); };
    SpelledWords made{Words::gather(std::move(counts), counter.threads(), interrupt, spell), alphabet.texts(),
                      alphabet};
    if (!keep) counter.clear();
    return made;
  });
}

// An id whose text is empty, or that has none, ends the word.
SpelledWords words_of_ids(const nb::bytes& packed_ids, const nb::bytes& packed_ends, const nb::bytes& packed_counts,
                          const BytesList& tokens) {
  const auto ids = unpack<Symbol>(packed_ids);
  const auto ends = unpack<std::uint64_t>(packed_ends);
  std::vector<std::pair<Count, std::size_t>> counts;
  for (const Count count : unpack<Count>(packed_counts)) counts.emplace_back(count, counts.size());
  if (ends.size() != counts.size() || !std::is_sorted(ends.begin(), ends.end()) ||
      (!ends.empty() && ends.back() > ids.size())) {
    throw FormatError("the rows of ids are damaged");
  }
  const auto texts = strings(tokens);
  const auto spell = [&](std::size_t word, Buffer<Symbol>& out) {
    for (auto at = word == 0 ? 0 : ends[word - 1]; at < ends[word]; ++at) {
      out.push_back(ids[at] < texts.size() && !texts[ids[at]].empty() ? ids[at] : kEnd);
    }
  };
  return interruptible([&](Interrupt& interrupt) {
    return SpelledWords{Words::gather(std::move(counts), 1, interrupt, spell), texts, {}};
  });
}

Goal make_goal(std::size_t pieces, std::uint32_t longest, const BytesList& reserved, unsigned threads,
               nb::handle progress) {
  const auto texts = strings(reserved);
  return {pieces, std::max(longest, 1u), {texts.begin(), texts.end()}, std::max(threads, 1u), [progress](double done) {
            const WithGil gil;
            call(progress, nb::float_(done));
          }};
}

void bind_counter(nb::module_& module) {
  nb::class_<Counter>(module, "Counter")
      .def(
          "__init__",
          [](Counter* self, const Pipeline& pipeline, std::size_t budget, std::size_t longest, unsigned threads,
             bool characters, bool whitespace, bool scripts, bool numbers, bool digits, bool suffix, bool space_runs,
             bool byte_letters, const std::vector<std::string>& symbols) {
            SplitRules rules{characters, whitespace, scripts,      numbers, digits,
                             suffix,     space_runs, byte_letters, symbols};
            new (self) Counter(pipeline, WordSplitter(std::move(rules), std::max<std::size_t>(longest, 4)), budget,
                               std::max(threads, 1u));
          },
          "pipeline"_a, "budget"_a, "longest"_a, "threads"_a, nb::kw_only(), "characters"_a, "whitespace"_a,
          "scripts"_a, "numbers"_a, "digits"_a, "suffix"_a, "space_runs"_a, "byte_letters"_a, "symbols"_a,
          nb::keep_alive<1, 2>())
      .def("add_lines",
           [](Counter& self, const nb::bytes& data) {
             interruptible([&, lines = view_of(data)](Interrupt& interrupt) { self.add_lines(lines, interrupt); });
           })
      .def("add_texts",
           [](Counter& self, const nb::tuple& strings, const std::vector<Count>& weights) {
             std::vector<Text> texts;
             for (const nb::handle text : strings) texts.push_back(text_of(text));
             if (!weights.empty() && weights.size() != texts.size()) throw FormatError("each text needs one weight");
             interruptible([&](Interrupt& interrupt) { self.add_texts(texts, weights, interrupt); });
           })
      .def("merge", merge)
      .def("merge_thinned",
           [](Counter& self, const Counter& other, double rate) {
             if (!(rate >= 0 && rate <= 1)) throw FormatError("the part of the counts to keep must be from 0 to 1");
             interruptible([&](Interrupt& interrupt) { self.merge_thinned(other, rate, interrupt); });
           })
      .def("columns", columns, "scaled"_a)
      .def("overflowed", &Counter::overflowed)
      .def("start_second_pass", &Counter::start_second_pass)
      .def("finish", [](Counter& self) { interruptible([&](Interrupt& interrupt) { self.finish(interrupt); }); })
      .def("characters", character_counts)
      .def("take_words", take_words, "units"_a, "bytes"_a, "keep"_a = false)
      .def("__len__", &Counter::size);
}

}  // namespace

void bind_training(nb::module_& module) {
  bind_counter(module);
  nb::class_<SpelledWords>(module, "TrainingWords")
      .def_static("of_ids", words_of_ids)
      .def("train_bpe",
           [](SpelledWords& self, std::vector<std::uint32_t> lengths, std::size_t tracked, std::size_t pieces,
              std::uint32_t longest, const BytesList& reserved, unsigned threads, nb::handle progress,
              std::size_t most_words) {
             if (lengths.size() != self.texts.size()) throw FormatError("each symbol needs one length");
             Goal goal = make_goal(pieces, longest, reserved, threads, progress);
             goal.most_words = most_words;
             return bytes_of(interruptible([&, words = self.take()](Interrupt& interrupt) mutable {
               return train_bpe(std::move(words), self.texts, std::move(lengths), goal, tracked, interrupt);
             }));
           })
      .def_static(
          "train_parity_bpe",
          [](const std::vector<SpelledWords*>& languages, const std::vector<SpelledWords*>& samples, std::size_t pieces,
             std::uint32_t longest, const BytesList& reserved, unsigned threads, nb::handle progress) {
            if (languages.empty() || (!samples.empty() && samples.size() != languages.size()))
              throw FormatError("each language needs one sample");
            const auto take = [&](const std::vector<SpelledWords*>& all) {
              std::vector<Words> taken;
              for (SpelledWords* each : all) {
                if (!each || each->texts != languages[0]->texts) throw FormatError("the alphabets differ");
                taken.push_back(each->take());
              }
              return taken;
            };
            const Goal goal = make_goal(pieces, longest, reserved, threads, progress);
            return bytes_of(
                interruptible([&, own = take(languages), parallel = take(samples)](Interrupt& interrupt) mutable {
                  return train_parity_bpe(std::move(own), std::move(parallel), languages[0]->texts, goal, interrupt);
                }));
          })
      .def("train_unigram",
           [](SpelledWords& self, const ScoredList& fixed, std::size_t seeds, std::size_t pieces, std::uint32_t longest,
              const BytesList& reserved, unsigned threads, nb::handle progress) {
             const Goal goal = make_goal(pieces, longest, reserved, threads, progress);
             const auto learned =
                 interruptible([&, words = self.take(), given = scored(fixed)](Interrupt& interrupt) mutable {
                   return train_unigram(std::move(words), self.units(), given, goal, seeds, interrupt);
                 });
             ScoredList listed;
             for (const auto& [text, score] : learned) listed.emplace_back(bytes_of(text), score);
             return listed;
           })
      .def("expected_counts", [](SpelledWords& self, const ScoredList& pieces, unsigned threads) {
        return interruptible([&, words = self.take(), given = scored(pieces)](Interrupt& interrupt) mutable {
          return expected_counts(std::move(words), self.units(), given, std::max(threads, 1u), interrupt);
        });
      });
}

}  // namespace vocable::binding
