// Manifests to columns: the fast twins of corpus/kaldi.py and corpus/jsonl.py.
//
// Each reader takes valid UTF-8 with an LF after every line. It has no errors: for anything that it does not fully
// understand it gives nothing, and the plain reader takes those lines.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace vocable {

// Each column has an LF after every row's cell. An empty cell is a value that is missing.
struct Records {
  Buffer<char> texts, keys;
  Buffer<char> durations, languages;  // as JSON, since few callers look at them
  Buffer<std::size_t> text_ends;      // past each text's LF
  Buffer<std::size_t> lines;          // of each row, from 0
  bool is_multiline = false;          // a text holds an LF or ends with a CR
  bool has_odd_key = false;           // of Kaldi text: one that is not plainly an utterance id

  // Ends the row whose cells were appended.
  void end_row(std::size_t line) {
    is_multiline |= !texts.empty() && texts.back() == '\r';
    for (Buffer<char>* column : {&texts, &keys, &durations, &languages}) column->push_back('\n');
    text_ends.push_back(texts.size());
    lines.push_back(line);
  }
};

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Leaves out the first `header_lines`.
std::optional<Records> read_kaldi(std::string_view data, std::size_t header_lines);

// Which members of a JSON object hold what, by their places in it.
struct Roles {
  std::size_t text;
  std::vector<std::size_t> keys;  // in order of preference
  std::optional<std::size_t> duration, language;
};

// Takes an object's names as JSON strings. It is asked once for each distinct list of them.
using FindRoles = std::function<std::optional<Roles>(std::span<const std::string_view> names)>;

std::optional<Records> read_json_lines(std::string_view data, const FindRoles& find_roles);

}  // namespace vocable
