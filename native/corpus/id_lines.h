// Lines of ids, with or without a key. corpus/id_lines.py has the rules, and the plain reader.
#pragma once

#include <optional>
#include <string_view>

#include "decode/decoder.h"
#include "encode/batch.h"

namespace vocable {

// One line for each row: its key, and its ids in decimal with a space between. `keys` has a word, or nothing, on a line
// for each row. Without it, lines have ids alone.
Buffer<char> write_id_lines(const Rows& rows, std::optional<std::string_view> keys);

// The same as JSON lines: {"key": "utt1", "ids": [5, 9]}. No key may need an escape, and an empty one is left out.
Buffer<char> write_json_lines(const Rows& rows, std::string_view keys);

struct DecodedLines {
  Buffer<char> text;          // for each line its key and its text, in which an LF is written as \n
  std::size_t multiline = 0;  // the texts that had one
  bool has_key = false;
};

// `keys` says whether lines start with one; if it is not known, those do that follow one that does.
// Gives nothing if a line is wrong or in doubt. The plain reader then takes them all.
std::optional<DecodedLines> decode_id_lines(const Decoder& decoder, std::string_view data, std::optional<bool> keys,
                                            const DecodeOptions& options);

}  // namespace vocable
