#include "training/words.h"

#include <numeric>

#include "text/utf8.h"
#include "training/interrupt_poller.h"

namespace vocable::training {

Alphabet::Alphabet(std::vector<std::string> texts, bool bytes) : texts_(std::move(texts)), bytes_(bytes) {
  symbols_.resize(256, kEnd);
  for (Symbol symbol = 0; symbol < texts_.size(); ++symbol) {
    const std::string& text = texts_[symbol];
    if (text.empty() || text.size() != (bytes ? 1 : valid_char_size(text))) {
      throw FormatError("each symbol of an alphabet must be one character or byte");
    }
    const char32_t code = bytes ? Byte(text[0]) : read_char(text.data()).code;
    if (code >= symbols_.size()) symbols_.resize(code + 1, kEnd);
    symbols_[code] = symbol;
  }
}

void Alphabet::spell(std::string_view text, Buffer<Symbol>& out) const {
  Symbol* end = out.room(text.size());
  if (bytes_) {
    for (const char byte : text) *end++ = symbols_[Byte(byte)];
  } else {
    while (!text.empty()) {
      const std::uint32_t size = valid_char_size(text);
      const char32_t code = size == 0 ? kEnd : read_char(text.data()).code;
      *end++ = code < symbols_.size() ? symbols_[code] : kEnd;
      text.remove_prefix(std::max(size, 1u));
    }
  }
  out.grow_to(end);
}

Words Words::gather(std::vector<std::pair<Count, std::size_t>> counts, unsigned threads, Interrupt& interrupt,
                    const std::function<void(std::size_t, Buffer<Symbol>&)>& spell) {
  InterruptPoller poller(interrupt);
  // Most words occur once, and need no sorting.
  const auto once = std::partition(counts.begin(), counts.end(), [](auto& word) { return word.first > 1; });
  std::sort(counts.begin(), once, [&](auto& a, auto& b) {
    poller.step();
    return a.first > b.first;
  });
  Words words;
  words.symbols.push_back(kEnd);
  // A round of stretches is spelled side by side, and then appended.
  constexpr std::size_t kStretch = 1 << 12;  // words
  std::vector<Words> stretches(4 * threads);
  for (std::span rest(counts); !rest.empty();) {
    const std::size_t round = std::min(stretches.size(), (rest.size() + kStretch - 1) / kStretch);
    parallel_for(round, threads, interrupt, [&](std::size_t task, unsigned) {
      Words own = std::move(stretches[task]);
      own.symbols.clear(), own.runs.clear();
      for (const auto& [count, index] :
           rest.first(std::min(rest.size(), (task + 1) * kStretch)).subspan(task * kStretch)) {
        spell(index, own.symbols);
        own.symbols.push_back(kEnd);
        own.end_word(count, own.symbols.size());
      }
      stretches[task] = std::move(own);
    });
    for (const Words& stretch : std::span(stretches).first(round)) {
      for (const Run& run : stretch.runs) words.end_word(run.count, words.symbols.size() + run.end);
      words.symbols.append(stretch.symbols.data(), stretch.symbols.size());
    }
    rest = rest.subspan(std::min(rest.size(), round * kStretch));
  }
  return words;
}

void Words::end_word(Count count, std::size_t end) {
  if (end >= kEnd / 2) throw LimitError("the corpus has too many distinct words: set a memory cap");
  if (runs.empty() || runs.back().count != count) runs.push_back({0, count});
  runs.back().end = Position(end);
}

// A counting sort, in which each thread takes a stretch of whole words.
SymbolIndex::SymbolIndex(const Words& words, std::span<const std::uint32_t> widths, unsigned threads,
                         Interrupt& interrupt)
    : starts_(widths.size() + 1) {
  const Symbol* const symbols = words.symbols.data();
  const std::size_t size = words.symbols.size(),
                    count = std::clamp<std::size_t>(size / (8 * widths.size() + 65536), 1, threads);
  const auto edge = [&](std::size_t i) {
    return Position(std::find(symbols + size * i / count, symbols + size, kEnd) - symbols);
  };
  const bool narrow = std::ranges::all_of(widths, [](std::uint32_t width) { return width == 1; });
  std::vector next_places(count, std::vector<Position>(widths.size()));
  const auto each = [&](auto visit) {
    parallel_for(count, threads, interrupt, [&](std::size_t stretch, unsigned) {
      InterruptPoller poller(interrupt);
      Position* const places = next_places[stretch].data();
      for (Position at = edge(stretch), next, end = edge(stretch + 1); at < end; at = next) {
        // With `narrow` the next step does not wait for this one's loads.
        next = narrow || symbols[at] == kEnd ? at + 1 : at + widths[symbols[at]];
        if (symbols[at] != kEnd && symbols[next] != kEnd) visit(places[symbols[at]]++, at);
        poller.step();
      }
    });
  };
  each([](Position, Position) {});
  Position total = 0;
  for (Symbol symbol = 0; symbol < widths.size(); starts_[++symbol] = total) {
    for (std::vector<Position>& places : next_places) places[symbol] = std::exchange(total, total + places[symbol]);
  }
  each([positions = positions_.resize(total)](Position place, Position at) { positions[place] = at; });
}

}  // namespace vocable::training
