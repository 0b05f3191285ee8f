// Hotwords, matched on the text that token ids stand for, so that every segmentation of a phrase earns the same.
//
// Text becomes symbols: its characters in small letters, but for whitespace and hyphens, with a kWordEdge wherever a
// word of a spaced script starts or ends. A step's bonus is the rewards that it passes, plus the change in the advance.
// The advances cancel along any path, so the total depends on the text alone.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "decode/decoder.h"
#include "hotwords/automaton.h"
#include "text/unicode.h"

namespace vocable::hotwords {

struct Phrase {
  std::vector<Id> ids;
  std::string text;  // normalized; stands in where there are no ids
  double boost;
};

// Immutable, so threads may share it.
class Graph {
 public:
  // The automaton's node, whether a word is open, and the bytes of half a character.
  using State = std::uint64_t;
  static constexpr State kStart = 0;

  struct Step {
    State state;
    double bonus;
  };

  // With `by_token` each token is one symbol, as phones are, and there are no word edges. Every id of a phrase must be
  // a token's. Throws FormatError for a phrase with nothing to match.
  Graph(const Decoder& decoder, std::span<const Phrase> phrases, bool by_token, bool exact_case);

  std::size_t id_limit() const { return texts_.size(); }
  bool is_state(State state) const;
  bool takes(std::int64_t id) const { return id >= 0 && (std::uint64_t(id) < id_limit() || id == blank_); }

  // The state must be one, and the id one that it takes.
  Step step(State state, Id id) const;
  void expect(State state, Id id) const {  // starts to fetch what step() reads first
    automaton_.expect(cursor_of(state).node);
    if (id != blank_) prefetch(&readings_[2 * std::size_t(id)]);
  }
  double finish(State state) const;
  void bonuses(State state, std::span<float> by_id) const;

  // How often each phrase occurs in the rows of `ids`, which start at `offsets`.
  std::vector<std::uint64_t> count(std::span<const Id> ids, std::span<const std::int64_t> offsets) const;

 private:
  using Node = Automaton::Node;

  // Turns bytes into symbols.
  struct Reader {
    std::uint32_t partial = 0;  // the bytes of an unfinished character, the first lowest
    bool in_word = false;
  };
  struct Cursor {
    Node node;
    Reader reader;
    double rewards = 0;
  };
  // What a token is after a whole character.
  struct Reading {
    Automaton::Walk from_root;
    Reader after;
    std::uint32_t begin, size;  // in symbols_
  };

  static Cursor cursor_of(State state) { return {Node(state) >> 1, {std::uint32_t(state >> 32), bool(state & 1)}}; }
  static State state_of(const Cursor& at) { return State{at.reader.partial} << 32 | at.node << 1 | at.reader.in_word; }

  template <class Emit>
  void read_char(Reader& reader, char32_t code, Emit emit) const;
  template <class Emit>
  void read_byte(Reader& reader, char byte, Emit emit) const;
  template <class Emit>
  void read_token(Reader& reader, Id id, Emit emit) const;
  template <class Emit>
  void read_end(Reader& reader, Emit emit) const;
  auto mover(Cursor& at) const {
    return [this, &at](Symbol symbol) { at.rewards += automaton_.reward(at.node = automaton_.next(at.node, symbol)); };
  }
  bool is_word_character(char32_t code) const { return flags_(code) & unicode::kWord && !unspaced_.contains(code); }
  std::array<bool, 0x80> ascii_words() const;
  double advance(const Cursor& at) const {
    return at.reader.partial == 0 ? automaton_.advance(at.node) : advance_within(at);
  }
  double advance_within(const Cursor& at) const;
  void read_tokens();
  char32_t folded(char32_t code) const;
  std::vector<Pattern> patterns_of(std::span<const Phrase> phrases);

  bool by_token_, exact_case_;
  Id blank_;                        // which may be past the tokens
  std::vector<std::string> texts_;  // by id; empty for a silent one
  CharSet unspaced_;
  const unicode::Flags& flags_ = unicode::flags();
  std::array<bool, 0x80> is_ascii_word_ = ascii_words();
  std::vector<std::uint32_t> phrase_of_;  // by pattern
  Automaton automaton_;
  HugePageVector<Reading> readings_;  // for each id: outside a word, and in one
  std::vector<Symbol> symbols_;
  // The ids in the order of their texts, each with the bytes that it shares with the one before.
  std::vector<std::pair<Id, std::uint32_t>> sorted_;
};

}  // namespace vocable::hotwords
