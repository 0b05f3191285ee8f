// Reads the long lists of a tokenizer.json, so that Python makes no object for each token.
#pragma once

#include <optional>

#include "spec/vocabulary.h"

namespace vocable {

class JsonVocabulary {
 public:
  // A NUL must follow `file`. Returns false for all but a plain file, whose tokens are distinct and listed by id and
  // whose merges are distinct and join two tokens to a third. Python reads the others, and names their faults.
  bool read(std::string_view file);
  Id find(std::string_view token) const { return index_->find(token); }

  Column tokens;
  std::vector<Id> merges;  // left, right and joined
  std::string rest;        // the file with null for the vocabulary, and an empty list for any merges
  // If the added tokens all have the same fields, this JSON object has a list for each, and `rest` has none of them.
  std::string added;

 private:
  bool read_tokens(std::string_view json);
  bool read_merges(std::string_view json);
  bool transpose_added(std::string_view json);

  std::optional<Index> index_;  // of `tokens`, so this object must not move
};

}  // namespace vocable
