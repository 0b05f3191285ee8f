// The two ways a character map is applied: SentencePiece's, and that of tokenizers.
#include <array>

#include "base/simd.h"
#include "steps/steps.h"
#include "steps/writer.h"
#include "text/trie.h"
#include "text/unicode.h"

namespace vocable {

namespace {

// A precompiled character map: a uint32 size, a darts-clone trie of that many bytes, then the replacements,
// each ending in a zero byte. The content is not trusted: every step of a look-up is checked.
class CharsMap {
 public:
  struct Match {
    std::string_view replacement;
    std::size_t size = 0;  // bytes of the key; 0 for no match
  };

  // An empty blob maps nothing.
  explicit CharsMap(std::string_view blob) {
    if (blob.empty()) return;
    const std::size_t trie_bytes = blob.size() > 4 ? load<std::uint32_t>(blob.data()) : 0;
    if (trie_bytes == 0 || trie_bytes % 4 != 0 || trie_bytes > blob.size() - 4) {
      throw FormatError("the character map is damaged: its length field does not fit its size");
    }
    units_.resize(trie_bytes / 4);
    std::memcpy(units_.data(), blob.data() + 4, trie_bytes);
    replacements_ = blob.substr(4 + trie_bytes);
    if (!is_utf8(replacements_)) throw FormatError("the character map is damaged: its replacements are not UTF-8");
  }

  // The longest, or else the shortest, key that starts `text`.
  Match find(std::string_view text, bool longest) const {
    std::size_t size = 0, value = 0;
    Place place = root();
    for (std::size_t i = 0; i < std::min(text.size(), kMaxKeyBytes) && step(place, Byte(text[i]));) {
      ++i;
      if (!place.ends_key || place.index >= units_.size() || (i < text.size() && is_continuation(text[i]))) continue;
      size = i;
      value = units_[place.index] & 0x7FFFFFFF;
      if (!longest) break;
    }
    if (size == 0 || value >= replacements_.size() || is_continuation(replacements_[value])) return {};
    return {replacements_.c_str() + value, size};
  }

  // Calls mark(first, second, thirds) for each two bytes that text may start with where a key starts it.
  // `thirds` has a bit for each byte that may follow them there, modulo 64.
  template <class Mark>
  void for_each_key_prefix(Mark mark) const {
    for (unsigned first = 0; first < 256; ++first) {
      Place place = root();
      if (!step(place, Byte(first))) continue;
      for (unsigned second = 0; second < 256; ++second) {
        Place further = place;
        if (!place.ends_key && !step(further, Byte(second))) continue;
        std::uint64_t thirds = further.ends_key ? ~std::uint64_t{0} : 0;
        for (unsigned third = 0; third < 256 && !further.ends_key; ++third) {
          if (Place last = further; step(last, Byte(third))) thirds |= std::uint64_t{1} << third % 64;
        }
        mark(first, second, thirds);
      }
    }
  }

 private:
  struct Place {
    std::uint32_t index;
    bool ends_key;
  };
  static constexpr std::size_t kMaxKeyBytes = 1024;  // a damaged trie can loop

  static std::uint32_t offset(std::uint32_t unit) { return unit >> 10 << (unit >> 6 & 8); }
  Place root() const { return {units_.empty() ? 0 : offset(units_[0]), false}; }

  bool step(Place& place, Byte byte) const {
    const std::uint32_t index = place.index ^ byte;
    if (byte == 0 || index >= units_.size() || (units_[index] & 0x800000FF) != byte) return false;
    place = {index ^ offset(units_[index]), (units_[index] & 0x100) != 0};
    return true;
  }

  std::vector<std::uint32_t> units_;
  std::string replacements_;
};

// Finds, by their first three bytes, the places where a key may start. It has no false negatives, so the text between
// them is copied with no look-up.
class Prefilter {
 public:
  void add(unsigned first, unsigned second, std::uint64_t thirds = kAnyThird) {
    if (is_continuation(char(first))) return;
    std::uint8_t& place = pairs_[first | second << 8];
    const bool has_own_mask = thirds != kAnyThird && place == 0 && third_bytes_.size() < 256;
    place = has_own_mask ? std::uint8_t(third_bytes_.size()) : 1;
    if (has_own_mask) third_bytes_.push_back(thirds);
    if (first == ' ' && second == ' ') return;
    const auto note = [first](std::string& bytes) {
      if (bytes.size() <= kFewBytes && bytes.find(char(first)) == bytes.npos) bytes += char(first);
    };
    note(firsts_);
    if (is_printable(first) && is_printable(second)) note(printable_firsts_);
  }
  void add(std::string_view prefix) {
    for (unsigned second = 0; second < 256 && !prefix.empty(); ++second) {
      if (prefix.size() == 1 || second == Byte(prefix[1])) add(Byte(prefix[0]), second);
    }
  }

  // The first candidate at or after `at` for which `applies` holds, or the end.
  template <class Applies>
  std::size_t next(std::string_view text, std::size_t at, Applies applies) const {
    for (; at < text.size(); at += 63) {
      for (std::uint64_t found = candidates(Block(&text[at])) & low_bits(std::min<std::size_t>(text.size() - at, 63));
           found != 0; found &= found - 1) {
        const std::size_t place = at + std::countr_zero(found);
        const std::uint64_t thirds = third_bytes_[pairs_[load<std::uint16_t>(&text[place])]];
        if (thirds >> Byte(text.data()[place + 2]) % 64 & 1 && applies(place)) return place;
      }
    }
    return text.size();
  }

 private:
  static constexpr std::size_t kFewBytes = 3;
  static constexpr std::uint64_t kAnyThird = ~std::uint64_t{0};

  static bool is_printable(unsigned byte) { return byte >= ' ' && byte <= '~'; }

  // With no character map, keys start with two spaces or with one of a few bytes. The usual maps leave printable
  // ASCII alone unless something else follows it.
  std::uint64_t candidates(const Block& block) const {
    std::uint64_t found = block.equal(' ') & block.equal(' ') >> 1;
    const bool are_few = firsts_.size() <= kFewBytes;
    if (!are_few && printable_firsts_.size() > kFewBytes) return ~block.between(0x80, 0xBF);
    for (const char first : are_few ? firsts_ : printable_firsts_) found |= block.equal(first);
    if (are_few) return found;
    const std::uint64_t others = ~block.between(' ', '~');
    return found | ((others | others >> 1) & ~block.between(0x80, 0xBF));
  }

  std::array<std::uint8_t, 1 << 16> pairs_{};  // each an index into third_bytes_
  std::vector<std::uint64_t> third_bytes_{0, kAnyThird};
  // The first bytes of the pairs, and of those that are all printable; each only until there are more than a few.
  std::string firsts_, printable_firsts_;
};

std::vector<Trie::Entry> entries_of(const std::vector<std::string>& keys) {
  std::vector<Trie::Entry> entries;
  for (const std::string& key : keys) entries.push_back({key, 0});
  return entries;
}

class PieceNormalize final : public Step {
 public:
  PieceNormalize(const spec::PieceNormalize& options, bool compact)
      : map_(options.charsmap),
        options_(options),
        keep_(entries_of(options.keep), true),
        compact_(compact),
        space_(options.escape_whitespaces && !compact ? kSpaceMark : " ") {
    std::string().swap(options_.charsmap);  // frees the copy
    map_.for_each_key_prefix([&](auto... prefix) { prefilter_.add(prefix...); });
    for (const std::string& kept : options_.keep) prefilter_.add(kept);
    if (options_.remove_extra_whitespaces) prefilter_.add("  ");
    if (compact_) prefilter_.add(kSpaceMark);
  }

  void run(const Span& span, const Next& next) const override {
    const std::string_view text = span.text;
    const bool squeeze = options_.remove_extra_whitespaces;
    std::size_t at = 0;
    const bool opens = !next.continues(span);
    for (CharsMap::Match first;
         squeeze && opens && at < text.size() && (first = piece_at(text, at)).replacement == " ";)
      at += first.size;
    if (at == text.size()) return;

    Writer writer(span, next);
    if (options_.add_dummy_prefix && !options_.whitespace_as_suffix && opens) writer.put(space_, at, at);
    bool drop_space = squeeze && opens;
    while (at < text.size()) {
      const std::size_t plain = drop_space && text[at] == ' ' ? at : skip_unchanged(text, at);
      if (plain != at) {
        copy_escaped(span, at, plain, writer);
        drop_space = squeeze && text[plain - 1] == ' ';
        if ((at = plain) == text.size()) break;
      }
      auto [piece, size] = piece_at(text, at);
      while (drop_space && piece.starts_with(' ')) piece.remove_prefix(1);
      if (!piece.empty()) drop_space = squeeze && piece.back() == ' ';
      write_escaped(piece, text, at, at + size, writer);
      at += size;
    }
    while (squeeze && writer.text().ends_with(space_)) writer.drop_last(space_.size());
    if (options_.add_dummy_prefix && options_.whitespace_as_suffix) writer.put(space_, at, at);
    writer.finish();
  }

 private:
  CharsMap::Match rule_at(std::string_view text, std::size_t at) const {
    text.remove_prefix(at);
    const std::size_t kept = options_.keep.empty() ? 0 : keep_.longest(text).size;
    return kept != 0 ? CharsMap::Match{text.substr(0, kept), kept} : map_.find(text, true);
  }

  CharsMap::Match piece_at(std::string_view text, std::size_t at) const {
    const CharsMap::Match match = rule_at(text, at);
    return match.size != 0 ? match : CharsMap::Match{text.substr(at, char_size(text[at])), char_size(text[at])};
  }

  // Many candidates are letters that a mark could follow, but none does.
  std::size_t skip_unchanged(std::string_view text, std::size_t at) const {
    return prefilter_.next(text, at, [&](std::size_t candidate) {
      return text[candidate] == ' ' || (text[candidate] == kSpaceMark[0] && text[candidate + 1] == kSpaceMark[1]) ||
             rule_at(text, candidate).size != 0;
    });
  }

  // For text in which only the spaces change.
  void copy_escaped(const Span& span, std::size_t at, std::size_t end, Writer& writer) const {
    if (space_ == " ") return writer.copy(at, end);
    const char* const text = span.text.data();
    if (span.origins) {
      for (std::size_t space; (space = span.text.substr(0, end).find(' ', at)) != span.text.npos; at = space + 1) {
        writer.copy(at, space);
        writer.put(space_, space, space + 1);
      }
      return writer.copy(at, end);
    }
    char* out = writer.raw().room(kSpaceMark.size() * (end - at));
    for (std::size_t block = at; block < end; block += 64) {
      for (auto spaces = Block(text + block).equal(' ') & low_bits(end - block); spaces != 0; spaces &= spaces - 1) {
        const std::size_t space = block + std::size_t(std::countr_zero(spaces));
        copy_padded(out, text + at, space - at);
        out = std::copy_n(kSpaceMark.data(), kSpaceMark.size(), out + (space - at));
        at = space + 1;
      }
    }
    writer.raw().grow_to(out);
    writer.copy(at, end);
  }

  void write_escaped(std::string_view piece, std::string_view text, std::size_t begin, std::size_t end,
                     Writer& writer) const {
    // A kept piece is its own source, so each of its characters keeps its own origin.
    const bool is_kept = piece.data() + piece.size() == text.data() + end;
    while (!piece.empty()) {
      const std::string_view c = piece.substr(0, char_size(piece[0]));
      const std::size_t from = is_kept ? end - piece.size() : begin;
      writer.put(c == " " || (compact_ && c == kSpaceMark) ? space_ : c, from, is_kept ? from + c.size() : end);
      piece.remove_prefix(c.size());
    }
  }

  CharsMap map_;
  spec::PieceNormalize options_;
  Trie keep_;
  bool compact_;
  std::string_view space_;
  Prefilter prefilter_;
};

// tokenizers looks up a whole grapheme of under six bytes, and replaces all of it if a key merely starts it.
// Any other grapheme it looks up a character at a time.
class GraphemeMap final : public Step {
 public:
  explicit GraphemeMap(std::string_view charsmap) : map_(charsmap) {
    map_.for_each_key_prefix([&](auto... prefix) { prefilter_.add(prefix...); });
  }

  void run(const Span& span, const Next& next) const override {
    const std::string_view text = span.text;
    Writer writer(span, next);
    std::size_t done = 0, grown = 0;  // the ends of the last grapheme replaced, and of the last that became longer
    const auto replaced = [&](std::size_t begin, std::size_t size) {
      const CharsMap::Match match = map_.find(text.substr(begin, size), false);
      if (match.size == 0) return false;
      writer.copy(done, begin);
      done = begin + size;
      if (!writer.follows_tokenizers()) return writer.put(match.replacement, begin, done), true;
      // tokenizers books a character that is dropped on the one before, and shifts the rest if there is none.
      if (match.replacement.empty() && (writer.text().empty() || begin == grown))
        *next.options().departs_from_tokenizers = true;
      for (std::size_t at = 0; at < match.replacement.size(); at += char_size(match.replacement[at])) {
        if (begin == done) grown = done;
        writer.put_aligned(read_char(&match.replacement[at]).code, begin, begin < done);
      }
      return true;
    };
    // Graphemes are found only around a key, from the last place that must be the start of one.
    std::size_t boundary = 0;
    const auto has_key = [&](std::size_t at) { return map_.find(text.substr(at), false).size != 0; };
    for (std::size_t at = 0; (at = prefilter_.next(text, at, has_key)) < text.size();) {
      std::size_t begin = at;
      while (begin > boundary && (Byte(text[begin - 1]) >= 0x80 || Byte(text[begin]) >= 0x80 || text[begin] == '\n'))
        --begin;
      while ((boundary = begin + unicode::grapheme_size(text.substr(begin))) <= at) begin = boundary;
      if (boundary - begin >= 6 || !replaced(begin, boundary - begin)) {
        for (at = begin; at < boundary; at += char_size(text[at])) replaced(at, char_size(text[at]));
      }
      at = boundary;
      next.poll();
    }
    if (done == 0) return next.span(span);
    writer.copy(done, text.size());
    writer.finish();
  }

 private:
  CharsMap map_;
  Prefilter prefilter_;
};

}  // namespace

std::unique_ptr<Step> make_piece_normalize(const spec::PieceNormalize& options, bool compact) {
  return std::make_unique<PieceNormalize>(options, compact);
}

std::unique_ptr<Step> make_grapheme_map(std::string_view charsmap) { return std::make_unique<GraphemeMap>(charsmap); }

}  // namespace vocable
