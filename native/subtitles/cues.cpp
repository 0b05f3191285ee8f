#include "subtitles/cues.h"

#include <algorithm>
#include <cmath>

#include "text/unicode.h"
#include "transcript/word_finder.h"

namespace vocable::subtitles {

namespace {

using unicode::is_python_space;

constexpr double kLingerSeconds = 1.5;           // a cue disappears at most this long after its last word starts
constexpr std::int64_t kFrameMilliseconds = 40;  // one frame of video; a shorter cue may never be drawn
constexpr double kGlimpseSeconds = 0.5;          // how long such a short cue is shown instead

// Text that stays on one line.
struct Unit {
  std::u32string text;
  std::size_t at, stop, width;
  bool spaced;  // a space comes before it
  bool opens;   // it starts a sentence or a segment
  double start, heard_until, end;
};
using Units = std::span<const Unit>;

Units join(Units first, Units last) { return {first.data(), last.data() + last.size()}; }
bool is_silent(std::u32string_view text) { return std::ranges::all_of(text, transcript::is_silent); }
std::int64_t to_milliseconds(double time) { return std::llrint(time * 1000); }

class UnitMaker {
 public:
  explicit UnitMaker(const Source& source) : source_(source), text_(source.text) {}

  // The words, joined where no line may start between them, and cut where one is wider than a line.
  std::vector<Unit> make(std::span<const Word> words, std::size_t line_width) const {
    std::vector<Unit> joined, units;
    joined.reserve(words.size());
    for (std::size_t i = 0; i < words.size(); ++i) {
      const auto& [at, stop, start, heard_until, end, closes] = words[i];
      const bool closed = i != 0 && words[i - 1].closes_segment;
      const bool opens = closed || (i != 0 && follows_punctuation(at) && source_.opens_sentence(i));
      Unit unit{std::u32string(text_.substr(at, stop - at)),
                at,
                stop,
                0,
                i != 0 && at > words[i - 1].stop,
                opens,
                start,
                heard_until,
                end};
      for (const char width : source_.widths.substr(at, stop - at)) unit.width += std::size_t(width);
      // A segment is a text of its own, so the line rules do not tie its words to the one before.
      if (i == 0 || (((closed && !is_silent(unit.text)) || may_start_line(at)) && !splits(at))) {
        joined.push_back(std::move(unit));
      } else {
        append(joined.back(), unit);
      }
    }
    if (std::ranges::none_of(joined, [&](const Unit& unit) { return unit.width > line_width; })) return joined;
    for (Unit& unit : joined) unit.width > line_width ? cut(unit, units) : units.push_back(std::move(unit));
    return units;
  }

 private:
  bool splits(std::size_t at) const { return at != 0 && splits_syllable(text_, at); }

  // A sentence can only start where there has been some other sign than a comma since the last letter or digit.
  bool follows_punctuation(std::size_t at) const {
    while (at > 0 && !(classes_(text_[--at]) & (unicode::kLetter | unicode::kNumber))) {
      const bool is_known = text_[at] < 0x10000 && !(classes_(text_[at]) & unicode::kPunctuation);
      if (!is_known && text_[at] != ',') return true;
    }
    return false;
  }

  // UAX #14 breaks after a space, unless a bracket, a quote or the like stands on one side.
  bool may_start_line(std::size_t at) const {
    const auto is_plain = [&](char32_t c) {
      return c < 0x10000 && classes_(c) & (unicode::kLetter | unicode::kNumber);
    };
    std::size_t last = std::max<std::size_t>(at, 2) - 2;
    while (last > 0 && flags_(text_[last]) & unicode::kOldMark) --last;
    const bool follows_word =
        at > 1 && text_[at - 1] == ' ' && (is_plain(text_[last]) || text_[last] == ',' || text_[last] == '.');
    return (follows_word && is_plain(text_[at])) || source_.may_start_line(at);
  }

  static void append(Unit& last, const Unit& unit) {
    // A recognizer may write a stop only when the next sentence starts, or an opening quote long before its word.
    if (!is_silent(unit.text)) {
      if (is_silent(last.text)) last.start = unit.start;
      last.heard_until = unit.heard_until, last.end = unit.end;
    }
    last.text.append(unit.spaced, ' ') += unit.text;
    last.stop = unit.stop;
    last.width += unit.spaced + unit.width;
  }

  // Cuts `unit` wherever the line rules allow it inside a word, in parts that share its time.
  void cut(const Unit& unit, std::vector<Unit>& parts) const {
    const double step =
        (std::min(unit.end, unit.heard_until + kLingerSeconds) - unit.start) / double(unit.stop - unit.at);
    for (std::size_t at = unit.at, stop = at + 1; at < unit.stop; ++stop) {
      if (stop < unit.stop && (is_python_space(text_[stop]) || !source_.may_start_line(stop) || splits(stop))) continue;
      const bool is_first = at == unit.at, is_last = stop == unit.stop;
      const double start = unit.start + step * double(at - unit.at), end = unit.start + step * double(stop - unit.at);
      Unit part{{},
                at,
                stop,
                0,
                is_first ? unit.spaced : is_python_space(text_[at - 1]),
                unit.opens && is_first,
                start,
                is_last ? std::max(start, unit.heard_until) : end,
                is_last ? unit.end : end};
      for (; at < stop; ++at) {
        if (is_python_space(text_[at])) continue;
        const bool follows_space = !part.text.empty() && is_python_space(text_[at - 1]);
        part.text.append(follows_space, ' ') += text_[at];
        part.width += follows_space + std::size_t(source_.widths[at]);
      }
      parts.push_back(std::move(part));
    }
  }

  const Source& source_;
  std::u32string_view text_;
  const unicode::Classes& classes_ = unicode::classes();
  const unicode::Flags& flags_ = unicode::flags();
};

// The units of each cue.
std::vector<Units> group(Units units, const Layout& layout) {
  std::vector<Units> cues;
  const double pause = layout.pause - 5e-7;  // times are rounded to the microsecond
  for (std::size_t i = 0, used = 0, lines = 0; i < units.size(); ++i) {
    const Unit& unit = units[i];
    const bool is_full = (used += unit.spaced + unit.width) > layout.line_width;
    const double opened = i == 0 ? 0 : cues.back()[0].start;
    if (i == 0 || (is_full && lines == layout.max_lines) || unit.heard_until - opened > layout.max_seconds ||
        ((unit.opens || unit.start - units[i - 1].heard_until >= pause) && unit.start - opened >= layout.min_seconds)) {
      cues.emplace_back(&unit, 0);
      used = unit.width, lines = 1;
    } else if (is_full) {
      used = unit.width, ++lines;
    }
    cues.back() = join(cues.back(), {&unit, 1});
  }
  return cues;
}

// `units` on as few lines of `width` as can be.
std::vector<Units> wrap(Units units, std::size_t width) {
  std::vector<Units> lines;
  for (std::size_t used = 0; const Unit& unit : units) {
    if ((used += unit.spaced + unit.width) > width || lines.empty()) lines.emplace_back(&unit, 0), used = unit.width;
    lines.back() = join(lines.back(), {&unit, 1});
  }
  return lines;
}

// Moves words from each cue that was cut only because it was full to the next, until the two are about as long.
void even_out(std::span<Units> cues, const Layout& layout) {
  const auto size_of = [](const Unit& unit) { return std::ptrdiff_t(unit.width + unit.spaced); };
  for (std::size_t at = cues.size(); at-- > 1;) {
    Units &earlier = cues[at - 1], &later = cues[at];
    if (later[0].opens || later[0].start - earlier.back().heard_until >= layout.pause) continue;
    std::ptrdiff_t excess = 0;
    for (const Unit& unit : earlier) excess += size_of(unit);
    for (const Unit& unit : later) excess -= size_of(unit);
    while (earlier.size() > (at == 1 || later.size() > 1 ? 2u : 1u)) {
      const Unit& unit = earlier.back();
      const Units longer = join({&unit, 1}, later);
      excess -= 2 * size_of(unit);
      if ((later.size() > 1 && (excess < 0 || unit.start - earlier[0].start < layout.min_seconds)) ||
          later.back().heard_until - unit.start > layout.max_seconds ||
          wrap(longer, layout.line_width).size() > layout.max_lines)
        break;
      earlier = earlier.first(earlier.size() - 1), later = longer;
    }
  }
}

// `units` on as many lines as `wrap` takes, of which the longest is as short as can be, and the last has two.
std::vector<Units> balance(Units units, std::size_t width) {
  std::vector<Units> lines = wrap(units, width);
  if (lines.size() == 1) return lines;
  for (std::size_t too_narrow = 0, enough = width; too_narrow + 1 < enough;) {
    const std::size_t tried = (too_narrow + enough) / 2;
    std::vector<Units> wrapped = wrap(units, tried);
    wrapped.size() <= lines.size() ? void((lines = std::move(wrapped), enough = tried)) : void(too_narrow = tried);
  }
  if (Units& before = lines.end()[-2];
      lines.back().size() == 1 && before.size() > 2 && wrap(units.last(2), width).size() == 1)
    before = before.first(before.size() - 1), lines.back() = units.last(2);
  return lines;
}

}  // namespace

bool splits_syllable(std::u32string_view text, std::size_t at) {
  const char32_t before = text[at - 1], after = text[at];
  // Thai and Lao write these vowels before the consonant that they follow in speech.
  if ((before >= U'เ' && before <= U'ไ') || (before >= U'ເ' && before <= U'ໄ')) return true;
  if (before < 0x300 && after < 0x300) return before == '\r' && after == '\n';
  if (before == ' ' && unicode::classes()(after) & unicode::kLetter && after < 0xE00) return false;
  // A virama or a joiner ties the next character to one of its own kind, whatever really stands before.
  std::size_t first = at;
  while (first > 0 && at - first < kSyllableContext &&
         (text[first - 1] == 0x200D || unicode::combining_class(text[first - 1]) != 0))
    --first;
  const std::string bytes =
      transcript::to_utf8((first < at ? after : before) + std::u32string(text.substr(first, at + 1 - first)));
  std::string_view last = bytes;
  for (std::size_t size; (size = unicode::grapheme_size(last)) < last.size();) last.remove_prefix(size);
  return char_size(last[0]) < last.size();
}

std::vector<Cue> make_cues(const Source& source, std::span<const Word> words, const Layout& layout) {
  const std::vector<Unit> units = UnitMaker(source).make(words, layout.line_width);
  std::vector<Units> groups = group(units, layout);
  if (layout.balance) even_out(groups, layout);
  std::vector<Cue> cues;
  for (const Units& own : groups) {
    const Unit &first = own.front(), &last = own.back();
    double end = std::max(std::min(last.end, last.heard_until + kLingerSeconds), first.start + layout.min_seconds);
    if (to_milliseconds(end) - to_milliseconds(first.start) < kFrameMilliseconds) end = first.start + kGlimpseSeconds;
    if (&last != &units.back()) end = std::min(end, (&last)[1].start);
    const std::int64_t start = std::max(to_milliseconds(first.start), cues.empty() ? 0 : cues.back().end);
    Cue& cue = cues.emplace_back(Cue{start, std::max(to_milliseconds(end), start + 1), {}});
    for (const Units line : (layout.balance ? balance : wrap)(own, layout.line_width)) {
      std::u32string& text = cue.lines.emplace_back();
      text.reserve(line.back().stop - std::min(line.front().at, line.back().stop));
      for (const Unit& unit : line) text.append(unit.spaced, ' ') += unit.text;
      text.erase(0, text.find_first_not_of(' '));
    }
  }
  return cues;
}

}  // namespace vocable::subtitles
