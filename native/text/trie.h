// A double-array trie (Aoe, 1989) over characters or bytes. One step is one addition and one load.
#pragma once

#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "base/huge_pages.h"
#include "base/stored_tables.h"
#include "base/types.h"
#include "text/char_table.h"
#include "text/utf8.h"

namespace vocable {

class Trie {
 public:
  struct Entry {
    std::string_view key;  // valid UTF-8 unless the trie is on bytes; an empty one is ignored
    Id id;
    float score = 0;
  };
  struct Node {
    std::uint32_t base = 0;
    std::uint32_t parent = kNone;
    Id id = kNoId;
    float score = -std::numeric_limits<float>::infinity();  // so that a path never ends where no key does
  };
  struct Unit {
    std::uint32_t label;
    std::uint32_t size;  // bytes
  };
  struct Match {
    Id id = kNoId;
    std::uint32_t size = 0;  // bytes
  };
  static constexpr std::uint32_t kRoot = 0, kNone = ~0u;

  // Of two entries with one key, the later wins.
  Trie(const std::vector<Entry>& entries, bool on_bytes);
  // The trie that save() wrote. Its ids are below `id_limit`.
  Trie(TableReader& stored, bool on_bytes, Id id_limit);

  void save(TableWriter& out) const;

  // The unit that starts at `at`. Frequent units have small labels, which keeps siblings close.
  Unit unit(const char* at) const {
    const Char c = on_bytes_ ? Char{Byte(*at), 1} : read_char(at);
    return {labels_[c.code], c.size};
  }

  std::uint32_t child(std::uint32_t node, std::uint32_t label) const {
    const std::uint32_t found = slot(node, label);
    return nodes_[found].parent == node ? found : kNone;
  }
  // Where that child would be. It is one if its parent is `node`.
  std::uint32_t slot(std::uint32_t node, std::uint32_t label) const {
    return std::min(nodes_[node].base + label, last_slot_);  // the sum may wrap, by design
  }
  std::uint32_t dead_end() const { return last_slot_; }  // a node with no key and no child
  const Node& operator[](std::uint32_t node) const { return nodes_[node]; }

  // The node that `text` leads to, or kNone.
  std::uint32_t walk(std::string_view text) const;

  // The longest key that, after what leads to `node`, starts `text`.
  Match longest(std::string_view text, std::uint32_t node = kRoot) const {
    Match match;
    for (std::uint32_t at = 0; at < text.size();) {
      const Unit next = unit(text.data() + at);
      if ((node = child(node, next.label)) == kNone) break;
      at += next.size;
      if (nodes_[node].id != kNoId) match = {nodes_[node].id, at};
    }
    return match;
  }

 private:
  void assign_labels(const std::vector<Entry>& entries);

  bool on_bytes_;
  std::vector<char32_t> alphabet_;      // by label, from 1
  CharTable<std::uint32_t> labels_{0};  // no child has the label 0
  HugePageVector<Node> nodes_;
  std::uint32_t last_slot_ = 0;
};

}  // namespace vocable
