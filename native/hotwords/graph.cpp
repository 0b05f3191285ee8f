#include "hotwords/graph.h"

#include <algorithm>
#include <bit>

#include "base/errors.h"

namespace vocable::hotwords {

namespace {

constexpr char32_t kBroken = 0xFFFD, kInvisible = 0x200B;
// The first syllables of the particles that follow a Korean noun without a space.
constexpr std::u32string_view kParticles = U"은는이가을를의에와과도만로으께한부까처보랑라요였입인야들";

std::vector<std::string> texts_of(const Decoder& decoder) {
  std::vector<std::string> texts(decoder.tokens().size());
  for (Id id = 0; id < Id(texts.size()); ++id) {
    if (decoder.tokens().has(id)) texts[id] = decoder.running_text(id);
  }
  return texts;
}

CodeRanges unspaced_of(const Decoder& decoder) {
  CodeRanges ranges = decoder.unspaced_ranges();
  for (const CodeRanges& group : unspaced_scripts()) ranges.insert(ranges.end(), group.begin(), group.end());
  return ranges;
}

std::uint32_t byte_count(std::uint32_t partial) { return std::uint32_t(std::bit_width(partial) + 7) / 8; }

// The code point of a character that starts with these bytes, and has `fill` for the rest.
char32_t completed(std::uint32_t partial, Byte fill) {
  char bytes[4];
  for (std::uint32_t i = 0; i < 4; ++i) bytes[i] = char(i < byte_count(partial) ? partial >> 8 * i : fill);
  return vocable::read_char(bytes).code;
}

}  // namespace

std::array<bool, 0x80> Graph::ascii_words() const {
  std::array<bool, 0x80> words{};
  for (char32_t code = 0; code < words.size(); ++code) words[code] = is_word_character(code);
  return words;
}

// What people type in different ways becomes one character.
char32_t Graph::folded(char32_t code) const {
  if (code < 0x80) return code == '-' ? ' ' : is_ascii_letter(code) && !exact_case_ ? code | 0x20 : code;
  if (code == 0xAD || code == 0x200B || code == 0x2060 || code == 0xFEFF) return kInvisible;
  if (code >= 0x2010 && code <= 0x2015) return ' ';
  if (code == U'‘' || code == U'’' || code == U'ʼ') return '\'';
  if (code == U'“' || code == U'”') return '"';
  if (exact_case_ || !(flags_(code) & unicode::kHasLower)) return code == U'ς' && !exact_case_ ? U'σ' : code;
  std::u32string lower;
  unicode::append_lower(code, lower);
  return lower[0];
}

template <class Emit>
void Graph::read_char(Reader& reader, char32_t code, Emit emit) const {
  if ((code = folded(code)) == kInvisible) return;
  const bool is_word = code < 0x80 ? is_ascii_word_[code] : is_word_character(code);
  if (std::exchange(reader.in_word, is_word) != is_word) emit(kWordEdge);
  if (is_word || !(unicode::is_python_space(code) || code == U'▁')) emit(code == kWordEdge ? kBroken : code);
}

template <class Emit>
void Graph::read_byte(Reader& reader, char byte, Emit emit) const {
  if (reader.partial != 0 && is_continuation(byte)) {
    const std::uint32_t count = byte_count(reader.partial),
                        bytes = reader.partial | std::uint32_t{Byte(byte)} << 8 * count;
    const bool is_whole = count + 1 == char_size(char(bytes));
    reader.partial = is_whole ? 0 : bytes;
    const char* const text = reinterpret_cast<const char*>(&bytes);
    if (is_whole) read_char(reader, valid_char_size({text, 4}) ? vocable::read_char(text).code : kBroken, emit);
    return;
  }
  if (std::exchange(reader.partial, 0) != 0) read_char(reader, kBroken, emit);
  if (Byte(byte) >= 0xC2 && Byte(byte) <= 0xF4) {
    reader.partial = Byte(byte);
  } else {
    read_char(reader, Byte(byte) < 0x80 ? Byte(byte) : kBroken, emit);
  }
}

template <class Emit>
void Graph::read_token(Reader& reader, Id id, Emit emit) const {
  if (by_token_) return texts_[id].empty() ? void() : emit(Symbol(id + 1));
  for (const char byte : texts_[id])
    Byte(byte) < 0x80 && reader.partial == 0 ? read_char(reader, Byte(byte), emit) : read_byte(reader, byte, emit);
}

template <class Emit>
void Graph::read_end(Reader& reader, Emit emit) const {
  read_byte(reader, ' ', emit);
}

Graph::Graph(const Decoder& decoder, std::span<const Phrase> phrases, bool by_token, bool exact_case)
    : by_token_(by_token),
      exact_case_(exact_case),
      blank_(decoder.blank_id()),
      texts_(texts_of(decoder)),
      unspaced_(unspaced_of(decoder)),
      automaton_(patterns_of(phrases)) {
  read_tokens();
  for (Id id = 0; id < Id(texts_.size()); ++id) sorted_.emplace_back(id, 0);
  std::ranges::sort(sorted_, {}, [&](const auto& entry) { return std::string_view(texts_[entry.first]); });
  for (std::size_t i = 1; i < sorted_.size(); ++i) {
    const std::string& text = texts_[sorted_[i].first];
    sorted_[i].second = std::uint32_t(std::ranges::mismatch(text, texts_[sorted_[i - 1].first]).in1 - text.begin());
  }
}

void Graph::read_tokens() {
  readings_.reserve(2 * texts_.size());
  std::vector<Symbol> symbols[2];
  for (Id id = 0; id < Id(texts_.size()); ++id) {
    Reader readers[2] = {{0, false}, {0, true}};
    for (const int i : {0, 1}) {
      symbols[i].clear();
      read_token(readers[i], id, [&](Symbol symbol) { symbols[i].push_back(symbol); });
    }
    // The two differ by an edge at the start at most, so the longer holds both.
    const std::vector<Symbol>& longer = symbols[symbols[1].size() > symbols[0].size()];
    symbols_.insert(symbols_.end(), longer.begin(), longer.end());
    for (const int i : {0, 1}) {
      const auto size = std::uint32_t(symbols[i].size());
      readings_.push_back(
          {automaton_.walk_from_root(symbols[i]), readers[i], std::uint32_t(symbols_.size()) - size, size});
    }
  }
}

// The phrases, and after them their forms with a capital or a particle, so that a listed spelling wins.
std::vector<Pattern> Graph::patterns_of(std::span<const Phrase> phrases) {
  std::vector<Pattern> patterns;
  for (const Phrase& phrase : phrases) {
    phrase_of_.push_back(std::uint32_t(patterns.size()));
    std::u32string& symbols = patterns.emplace_back(Pattern{{}, phrase.boost}).symbols;
    const auto append = [&](Symbol symbol) { symbols += symbol; };
    Reader reader;
    for (const Id id : phrase.ids) read_token(reader, id, append);
    for (const char byte : phrase.text) read_byte(reader, byte, append);
    read_end(reader, append);
    if (symbols.empty()) throw FormatError("phrase " + std::to_string(patterns.size()) + " has nothing to match");
  }
  for (std::uint32_t index = 0; index < phrases.size() && !by_token_; ++index) {
    const auto [symbols, boost] = Pattern(patterns[index]);
    if (const std::size_t end = symbols.size() - 1;
        end > 1 && symbols[end] == kWordEdge && symbols[end - 1] >= U'가' && symbols[end - 1] <= U'힣') {
      const auto paid = double(symbols.size() - std::size_t(std::ranges::count(symbols, kWordEdge)));
      for (const char32_t particle : kParticles) {
        patterns.push_back({symbols.substr(0, end) + particle, boost * paid / (paid + 1)});
        phrase_of_.push_back(index);
      }
    }
    std::u32string capital;
    if (exact_case_ && symbols[0] == kWordEdge) unicode::append_upper(symbols[1], capital);
    if (capital.size() != 1 || capital[0] == symbols[1]) continue;
    patterns.push_back({kWordEdge + capital + symbols.substr(2), boost});
    phrase_of_.push_back(index);
  }
  return patterns;
}

bool Graph::is_state(State state) const {
  const auto [partial, in_word] = cursor_of(state).reader;
  const bool is_unfinished =
      Byte(partial) >= 0xC2 && Byte(partial) <= 0xF4 && byte_count(partial) < char_size(char(partial));
  return cursor_of(state).node < automaton_.size() && (partial == 0 || is_unfinished);
}

// Half a character earns its share, or a beam would lose the phrase between two byte tokens.
double Graph::advance_within(const Cursor& at) const {
  const std::uint32_t partial = at.reader.partial;
  const Symbol low = completed(partial, 0x80), high = completed(partial, 0xBF);
  const double share = double(byte_count(partial)) / char_size(char(partial));
  const Node past_edge = automaton_.next(at.node, kWordEdge);  // the character may turn out to start or end a word
  return std::max(automaton_.advance_within(at.node, low, high, share),
                  automaton_.reward(past_edge) + automaton_.advance_within(past_edge, low, high, share));
}

Graph::Step Graph::step(State state, Id id) const {
  if (id == blank_) return {state, 0};
  Cursor at = cursor_of(state);
  const double before = advance(at);
  if (at.reader.partial == 0) [[likely]] {
    const Reading& reading = readings_[2 * std::size_t(id) + at.reader.in_word];
    const auto walk = automaton_.walk(at.node, {symbols_.data() + reading.begin, reading.size}, reading.from_root);
    automaton_.expect_after(walk.node);
    at = {walk.node, reading.after, walk.rewards};
  } else {
    read_token(at.reader, id, mover(at));
  }
  return {state_of(at), at.rewards + advance(at) - before};
}

double Graph::finish(State state) const {
  Cursor at = cursor_of(state);
  const double before = advance(at);
  read_end(at.reader, mover(at));
  return at.rewards - before;
}

// Tokens that start alike share the work for that start.
void Graph::bonuses(State state, std::span<float> by_id) const {
  std::vector<Cursor> after{cursor_of(state)};  // by the number of bytes read
  const double before = advance(after[0]);
  for (const auto& [id, shared] : sorted_) {
    if (by_token_) {
      by_id[id] = float(step(state, id).bonus);
      continue;
    }
    const std::string& text = texts_[id];
    if (after.size() <= text.size()) after.resize(text.size() + 1);
    for (std::size_t i = shared; i < text.size(); ++i) {
      Cursor& at = after[i + 1] = after[i];
      read_byte(at.reader, text[i], mover(at));
    }
    by_id[id] = float(after[text.size()].rewards + advance(after[text.size()]) - before);
  }
}

std::vector<std::uint64_t> Graph::count(std::span<const Id> ids, std::span<const std::int64_t> offsets) const {
  std::vector<std::uint64_t> visits(automaton_.size());
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    Node node = Automaton::kRoot;
    const auto visit = [&](Symbol symbol) { ++visits[node = automaton_.next(node, symbol)]; };
    Reader reader;
    for (std::int64_t i = offsets[row]; i < offsets[row + 1]; ++i) read_token(reader, ids[std::size_t(i)], visit);
    read_end(reader, visit);
  }
  automaton_.spread_counts(visits);
  std::vector<std::uint64_t> counts(phrase_of_.empty() ? 0 : *std::ranges::max_element(phrase_of_) + 1);
  for (std::size_t pattern = 0; pattern < phrase_of_.size(); ++pattern)
    counts[phrase_of_[pattern]] += visits[automaton_.end_of(pattern)];
  return counts;
}

}  // namespace vocable::hotwords
