// Protect: steps that find tokens which are matched whole. Each mirrors its class in vocable.spec.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "char_table.h"
#include "pipeline.h"
#include "vocabulary.h"

namespace vocable {

struct ProtectedToken {
  std::string text;
  Id id;
  bool special, lstrip, rstrip, single_word;
};

std::unique_ptr<Step> make_protect(std::vector<ProtectedToken> tokens, bool whole);
std::unique_ptr<Step> make_protect_characters(const CodeRanges& ranges, const Vocabulary& vocabulary);

}  // namespace vocable
