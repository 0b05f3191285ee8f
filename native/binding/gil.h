// Letting go of the GIL, and taking it.
//
// Before 3.14, Python ends a daemon thread that asks for the GIL at exit by unwinding its stack, and that aborts the
// process if it meets C++ frames. All that can ask for it here parks the thread instead, as 3.14 does.
#pragma once

#include <nanobind/nanobind.h>

namespace vocable::binding {

class NoGil {
 public:
  NoGil();
  NoGil(const NoGil&) = delete;
  ~NoGil();
};

template <class Work>
auto without_gil(Work work) {
  const NoGil no_gil;
  return work();
}

// On any thread, whether or not it has the GIL.
class WithGil {
 public:
  WithGil();
  WithGil(const WithGil&) = delete;
  ~WithGil();

 private:
  PyThreadState* resumed_;
  PyGILState_STATE state_{};
};

// PyObject_Vectorcall(). Python code lets go of the GIL now and then.
PyObject* call_python(PyObject* function, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords);

}  // namespace vocable::binding
