// Ids as Python lists, quickly.
#pragma once

#include <span>
#include <vector>

#include "binding/common.h"
#include "pipeline.h"

namespace vocable::binding {

// One Python object for each id, made on first use, so that a call allocates only its list. Needs the GIL.
class ObjectsById {
 public:
  explicit ObjectsById(std::size_t size) : size_(size) {}

  template <class Make>
  nb::object list(std::span<const Id> ids, Make make) {
    if (objects_.empty()) objects_.resize(size_);
    nb::object list = checked(PyList_New(Py_ssize_t(ids.size())));
    nb::object* const objects = objects_.data();
    for (std::size_t i = 0; i < ids.size(); ++i) {
      nb::object& object = objects[ids[i]];
      if (!object) [[unlikely]]
        object = make(ids[i]);
      PyList_SET_ITEM(list.ptr(), Py_ssize_t(i), Py_NewRef(object.ptr()));
    }
    return list;
  }

  nb::object ints(std::span<const Id> ids) {
    return list(ids, [](Id id) { return checked(PyLong_FromLong(id)); });
  }

 private:
  std::size_t size_;
  std::vector<nb::object> objects_;
};

}  // namespace vocable::binding
