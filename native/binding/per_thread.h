// A cache that the GIL guards. Where Python has none, each thread gets its own, so that threads neither wait for a
// lock nor fight over the reference counts of the cached objects.
#pragma once

#include <memory>

#include "binding/common.h"

namespace vocable::binding {

template <class T>
class PerThread {
 public:
#ifdef Py_GIL_DISABLED
  T& get() {
    PyObject* found = nullptr;
    if (PyObject_GetOptionalAttr(local_.ptr(), name_.ptr(), &found) < 0) throw nb::python_error();
    if (found) [[likely]]
      return *static_cast<T*>(nb::steal<nb::capsule>(found).data());
    auto made = std::make_unique<T>();
    const nb::capsule owner(made.get(), [](void* cache) noexcept { delete static_cast<T*>(cache); });
    T& cache = *made.release();
    nb::setattr(local_, name_, owner);
    return cache;
  }

 private:
  // Python frees a thread's cache when either that thread or this object ends.
  nb::object local_ = nb::module_::import_("threading").attr("local")();
  nb::object name_ = checked(PyUnicode_InternFromString("cache"));
#else
  T& get() { return cache_; }

 private:
  T cache_;
#endif
};

}  // namespace vocable::binding
