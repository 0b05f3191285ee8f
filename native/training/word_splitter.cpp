#include "training/word_splitter.h"

#include <algorithm>

#include "text/utf8.h"
#include "training/script_table.inc"

namespace vocable::training {
namespace {

constexpr std::uint8_t kAnyScript = 0xFF;

std::uint8_t search_script(char32_t code) {
  return *(std::upper_bound(std::begin(kScriptRuns), std::end(kScriptRuns), code << 8 | 0xFF) - 1) & 0xFF;
}

const std::vector<std::uint8_t>& basic_plane_scripts() {
  static const std::vector<std::uint8_t> scripts = [] {
    std::vector<std::uint8_t> made;
    for (const std::uint32_t* run = kScriptRuns; made.size() < 0x10000; ++run) made.resize(run[1] >> 8, *run & 0xFF);
    return made;
  }();
  return scripts;
}

constexpr bool is_digit(char32_t code) { return (code >= '0' && code <= '9') || (code >= 0xFF10 && code <= 0xFF19); }

// Goes at most 64 bytes on.
std::size_t after_ascii_letters(std::string_view text, std::size_t at) {
  return std::min(text.size(), at + std::size_t(std::countr_one(Block(text.data() + at).between('a', 'z', 0x20))));
}

}  // namespace

// Words wait here while their slots are fetched.
class WordSplitter::Tally {
 public:
  Tally(SpanTable& table, Count weight, std::size_t longest) : table_(table), weight_(weight), longest_(longest) {}

  void add(std::string_view word) {
    while (word.size() > longest_) [[unlikely]] {
      std::size_t size = longest_;
      while (is_continuation(word[size])) --size;
      push(word.substr(0, size));
      word.remove_prefix(size);
    }
    if (!word.empty()) push(word);
  }

  void flush() {
    for (std::size_t i = 0; i < count_; ++i) table_.expect_record(waiting_[i].hash);
    for (std::size_t i = 0; i < count_; ++i)
      table_.add({waiting_[i].text, waiting_[i].size}, weight_, waiting_[i].hash);
    count_ = 0;
  }

 private:
  struct Word {
    const char* text;
    std::uint32_t size, hash;
  };

  void push(std::string_view word) {
    waiting_[count_] = {word.data(), std::uint32_t(word.size()), SpanTable::hash_of(word)};
    table_.expect(waiting_[count_].hash);
    if (++count_ == waiting_.size()) flush();
  }

  SpanTable& table_;
  Count weight_;
  std::size_t longest_, count_ = 0;
  std::array<Word, 64> waiting_;
};

WordSplitter::WordSplitter(SplitRules rules, std::size_t longest) : rules_(std::move(rules)), longest_(longest) {
  std::erase(rules_.symbols, "");
  std::sort(rules_.symbols.begin(), rules_.symbols.end());
  for (const std::string& symbol : rules_.symbols) opens_symbol_[Byte(symbol[0])] = true;
}

void WordSplitter::count(std::string_view whole, std::span<const Range> ranges, Count weight, SpanTable& table) const {
  Tally tally(table, weight, longest_);
  for (const Range range : ranges) count_one(whole.substr(range.begin, range.end - range.begin), tally);
  tally.flush();
}

void WordSplitter::count_one(std::string_view text, Tally& tally) const {
  std::size_t start = 0;
  for (std::size_t at = 0; !rules_.symbols.empty() && at < text.size(); ++at) {
    if (rules_.symbols.front()[0] == rules_.symbols.back()[0]) {  // as with "<", which memchr finds quickly
      if ((at = text.find(rules_.symbols.front()[0], at)) == text.npos) break;
    }
    if (!opens_symbol_[Byte(text[at])]) continue;
    std::size_t matched = 0;
    auto symbol = rules_.symbols.begin();
    for (std::size_t size = 1; at + size <= text.size(); ++size) {
      symbol = std::lower_bound(symbol, rules_.symbols.end(), text.substr(at, size));
      if (symbol == rules_.symbols.end() || !symbol->starts_with(text.substr(at, size))) break;
      if (symbol->size() == size) matched = size;
    }
    if (matched == 0) continue;
    count_between_symbols(text.substr(start, at - start), tally);
    start = at + matched;
    at = start - 1;
  }
  count_between_symbols(text.substr(start), tally);
}

void WordSplitter::count_between_symbols(std::string_view text, Tally& tally) const {
  if (!(rules_.characters || rules_.whitespace || rules_.scripts || rules_.digits)) {
    return tally.add(text);
  }
  const std::uint8_t* scripts = basic_plane_scripts().data();
  const char32_t mark = rules_.byte_letters ? U' ' : U'\u2581';
  std::size_t start = 0;
  std::uint8_t script = kAnyScript;  // of the word so far
  bool after_mark = false, after_digit = false, after_run = false;
  const bool marks_open = rules_.whitespace && !(rules_.suffix || rules_.byte_letters || rules_.characters);
  for (std::size_t at = 0; at < text.size();) {
    // A mark and ASCII letters, which the rules below would take a character at a time.
    if (marks_open && !after_mark && text.size() - at > kSpaceMark.size() && text.substr(at).starts_with(kSpaceMark) &&
        is_ascii_letter(Byte(text[at + kSpaceMark.size()]))) {
      tally.add(text.substr(start, at - start));
      start = at;
      at = after_ascii_letters(text, at + kSpaceMark.size());
      script = scripts[U'a'];
      after_digit = false;
      continue;
    }
    auto [code, size] = read_char(text.data() + at);
    const bool is_mark = code == mark;
    if (rules_.byte_letters && (code < ' ' || code > '~')) code = U'A';
    const bool lone_digit = rules_.digits && is_digit(code);
    const bool in_run = rules_.space_runs && is_mark && after_mark;
    bool cut = rules_.characters || lone_digit || after_digit;
    if (rules_.whitespace && !in_run) cut |= rules_.suffix ? after_mark : is_mark;
    if (cut) script = kAnyScript;
    std::size_t end = at;
    // A run of marks is a word of its own, but for the one mark that belongs to the word beside it.
    if (!cut && rules_.whitespace && (rules_.suffix ? in_run && script != kAnyScript : after_run && !is_mark)) {
      cut = true;
      script = kAnyScript;
      if (!rules_.suffix) end -= rules_.byte_letters ? 1 : kSpaceMark.size();
    }
    if (!is_mark) {
      std::uint8_t own = code < 0x10000 ? scripts[code] : search_script(code);
      if (own == kInheritedScript) own = script;
      if (!rules_.numbers && is_digit(code)) own = kAnyScript;
      if (rules_.scripts && own != script && own != kAnyScript && script != kAnyScript) {
        cut = true;
        if (after_mark && !rules_.suffix) end -= rules_.byte_letters ? 1 : kSpaceMark.size();
      }
      script = own;
    }
    if (cut) {
      tally.add(text.substr(start, end - start));
      start = end;
    }
    after_mark = is_mark;
    after_digit = lone_digit;
    after_run = in_run && !cut;
    at += size;
    // More letters of the same script change nothing.
    if (is_mark || lone_digit || rules_.characters || rules_.byte_letters) continue;
    if (script == scripts[U'a']) at = after_ascii_letters(text, at);
    for (Char c; at < text.size() && Byte(text[at]) >= 0xC0; at += c.size) {
      c = read_char(text.data() + at);
      if (c.code >= 0xFF00 || c.code == mark || scripts[c.code] != script) break;
    }
  }
  tally.add(text.substr(start));
}

}  // namespace vocable::training
