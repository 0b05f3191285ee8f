// Ids as Python lists, quickly.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "binding/per_thread.h"
#include "encode/lost.h"

namespace vocable::binding {

inline PyObject** items_of(nb::handle list) { return PySequence_Fast_ITEMS(list.ptr()); }

// One Python int for each id, made on first use, so that a call allocates only its list.
class IntsById {
 public:
  explicit IntsById(std::size_t size) : size_(size) {}

  nb::object list(std::span<const Id> ids) {
    std::vector<nb::object>& own = ints_.get();
    if (own.empty()) own.resize(size_);
    nb::object* const ints = own.data();
    for (const Id id : ids.first(std::min<std::size_t>(ids.size(), 256)))
      prefetch(ints[id].ptr());  // while the list is made
    nb::object list = checked(PyList_New(Py_ssize_t(ids.size())));
    PyObject** out = items_of(list);
    for (const Id id : ids) {
      if (!ints[id]) [[unlikely]]
        ints[id] = checked(PyLong_FromLong(id));
      *out++ = Py_NewRef(ints[id].ptr());
    }
    return list;
  }

 private:
  std::size_t size_;
  PerThread<std::vector<nb::object>> ints_;
};

// The same for a token's text and its id together, and for lost characters too.
class TokensById {
 public:
  TokensById(std::size_t size, Id unknown) : size_(size), unknown_(unknown) {}

  // Returns (tokens, ids). `spell` gives the str of an id, or of a number from lost.h.
  template <class Spell>
  nb::object lists(std::span<const Id> ids, Spell spell) {
    std::vector<Slot>& own = slots_.get();
    if (own.empty()) [[unlikely]]
      own.resize(size_ + std::size_t(-kNeverKept));
    Slot* const slots = own.data() - kNeverKept;
    nb::object tokens = checked(PyList_New(Py_ssize_t(ids.size()))), ints = checked(PyList_New(Py_ssize_t(ids.size())));
    PyObject **token = items_of(tokens), **number = items_of(ints);
    for (const Id id : ids) {
      Slot& slot = slots[std::max(id, kNeverKept)];
      if (slot.token) [[likely]] {
        *token++ = Py_NewRef(slot.token.ptr());
        *number++ = Py_NewRef(slot.number.ptr());
        continue;
      }
      Slot made{spell(id), id < 0 ? unknown_int_ : nb::int_(id)};
      if (id > kNeverKept) slot = made;
      *token++ = made.token.release().ptr();
      *number++ = made.number.release().ptr();
    }
    if (unknown_ == kNoId) ints = without_lost(ints, ids);
    nb::object both = checked(PyTuple_New(2));
    PyTuple_SET_ITEM(both.ptr(), 0, tokens.release().ptr());
    PyTuple_SET_ITEM(both.ptr(), 1, ints.release().ptr());
    return both;
  }

 private:
  struct Slot {
    nb::object token, number;
  };
  static constexpr Id kNeverKept = kLowestLostCharacter - 1;  // the slot for all other lost text

  static nb::object without_lost(nb::object ints, std::span<const Id> ids) {
    if (std::ranges::none_of(ids, [](Id id) { return id < 0; })) return ints;
    nb::list kept;
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (ids[i] >= 0) kept.append(nb::handle(items_of(ints)[i]));
    }
    return kept;
  }

  std::size_t size_;
  Id unknown_;
  nb::object unknown_int_ = nb::int_(unknown_);
  PerThread<std::vector<Slot>> slots_;
};

}  // namespace vocable::binding
