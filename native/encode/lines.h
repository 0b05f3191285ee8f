// Texts for a batch from bytes that nobody has checked, on several threads.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/parallel.h"
#include "text/utf8.h"

namespace vocable {

// The lines of `data`, without their LF or CRLF. Throws FormatError, with the line, for invalid UTF-8.
std::vector<Text> split_lines(std::string_view data, unsigned threads, Interrupt& interrupt);

// Throws FormatError, with the index of the first, if any of `texts` is not valid UTF-8. Each has width 0.
void check_utf8(std::span<const Text> texts, unsigned threads, Interrupt& interrupt);

}  // namespace vocable
