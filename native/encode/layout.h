// Rows of ids as a model takes them: cut, put in a template and padded, by the rules of Hugging Face's tokenizers.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace vocable {

struct Layout {
  enum Column { kIds, kTypeIds, kAttentionMask, kSpecialMask, kSequenceIds, kStarts, kEnds, kWords };
  enum Cut { kLongestFirst, kOnlyFirst, kOnlySecond };
  using Pair = std::array<std::span<const std::int32_t>, 2>;  // a single text's second is empty

  // The template: a text's number (0 or 1) or an id, with its type id.
  struct Entry {
    bool is_text;
    std::int64_t value, type_id;
  };
  std::vector<Entry> entries;

  std::optional<std::size_t> room;  // for the texts' ids together
  Cut cut = kLongestFirst;
  bool cut_left = false;
  std::optional<std::size_t> stride =
      {};  // with it, what is cut off goes into further rows that overlap by so many ids

  bool pads = false, pad_left = false;
  std::optional<std::size_t> width;  // or else the longest row's. A longer row stays longer.
  std::size_t multiple = 1;
  std::int64_t pad_id = 0, pad_type_id = 0;

  // Nothing, if the one text that may be cut would have nothing left.
  std::optional<Pair> truncated(Pair texts) const {
    std::array sizes{texts[0].size(), texts[1].size()};
    if (!room || sizes[0] + sizes[1] <= *room) return texts;
    if (cut == kLongestFirst || *room == 0) {
      // The shorter keeps up to half, so an odd id goes to the longer; of equals, to the second.
      const bool shorter = sizes[0] > sizes[1];
      sizes[shorter] = std::min(sizes[shorter], *room / 2);
      sizes[!shorter] = *room - sizes[shorter];
    } else {
      const bool target = cut == kOnlySecond;
      if (sizes[!target] >= *room) return std::nullopt;
      sizes[target] = *room - sizes[!target];
    }
    for (const int i : {0, 1}) texts[i] = cut_left ? texts[i].last(sizes[i]) : texts[i].first(sizes[i]);
    return texts;
  }

  // Appends the windows of `texts`, the first of which is `kept`. Returns false if one has no room beyond the stride.
  bool add_windows(const Pair& texts, const Pair& kept, std::vector<Pair>& rows) const {
    std::array<std::vector<std::span<const std::int32_t>>, 2> windows;
    for (const int i : {0, 1}) {
      const std::size_t size = kept[i].size();
      if (size < texts[i].size() && size <= *stride) return false;
      for (auto rest = texts[i];;
           rest = cut_left ? rest.first(rest.size() - (size - *stride)) : rest.subspan(size - *stride)) {
        windows[i].push_back(rest.size() <= size ? rest : cut_left ? rest.last(size) : rest.first(size));
        if (rest.size() <= size) break;
      }
    }
    // In tokenizers' order: each later window of the template's first text with all of the other's, then its first.
    const bool outer = std::ranges::find_if(entries, &Entry::is_text)->value;
    const auto add = [&](std::size_t a, std::size_t b) {
      rows.push_back({windows[0][outer ? b : a], windows[1][outer ? a : b]});
    };
    add(0, 0);
    for (std::size_t a = 1; a < windows[outer].size(); ++a) {
      for (std::size_t b = 0; b < windows[!outer].size(); ++b) add(a, b);
    }
    for (std::size_t b = 1; b < windows[!outer].size(); ++b) add(0, b);
    return true;
  }

  std::size_t length(const Pair& texts) const {
    std::size_t total = 0;
    for (const Entry& entry : entries) total += entry.is_text ? texts[entry.value].size() : 1;
    return total;
  }

  // What shorter rows are padded to.
  std::size_t padded_length(std::size_t longest) const {
    return pads ? (width.value_or(longest) + multiple - 1) / multiple * multiple : 0;
  }

  // Gives `out` one row of `column`, as calls of fill(value, count) and copy(values). For a column of positions,
  // `texts` are those. A token that is no text's has -1 for its word and its sequence.
  template <class Out>
  void write(const Pair& texts, std::size_t padding, Column column, Out& out) const {
    using Values = std::array<std::int64_t, kWords + 1>;
    const std::int64_t pad = Values{pad_id, pad_type_id, 0, 1, -1, 0, 0, -1}[column];
    if (pad_left) out.fill(pad, padding);
    for (const auto& [is_text, value, type_id] : entries) {
      if (is_text && (column == kIds || column >= kStarts)) {
        out.copy(texts[value]);
      } else {
        out.fill(Values{value, type_id, 1, !is_text, is_text ? value : -1, 0, 0, -1}[column],
                 is_text ? texts[value].size() : 1);
      }
    }
    if (!pad_left) out.fill(pad, padding);
  }
};

}  // namespace vocable
