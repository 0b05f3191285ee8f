#include "binding/gil.h"

#include <chrono>
#include <thread>
#include <utility>

namespace vocable::binding {

namespace {

thread_local PyThreadState* released = nullptr;

// Python's functions throw nothing, so only the end of the thread can leave `body` early.
template <class Body>
NB_NOINLINE void or_park(Body body) {
  struct Guard {
    bool returned = false;
    ~Guard() {
      while (!returned) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } guard;
  body();
  guard.returned = true;
}

}  // namespace

NoGil::NoGil() { released = PyEval_SaveThread(); }

NoGil::~NoGil() {
  or_park([] { PyEval_RestoreThread(std::exchange(released, nullptr)); });
}

// PyGILState_Ensure() is not safe once Python has gone, so a thread that has a state of its own resumes that.
WithGil::WithGil() : resumed_(std::exchange(released, nullptr)) {
  or_park([this] { resumed_ ? PyEval_RestoreThread(resumed_) : void(state_ = PyGILState_Ensure()); });
}

WithGil::~WithGil() { resumed_ ? void(released = PyEval_SaveThread()) : PyGILState_Release(state_); }

PyObject* call_python(PyObject* function, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  PyObject* result = nullptr;
  or_park([&] { result = PyObject_Vectorcall(function, arguments, std::size_t(count), keywords); });
  return result;
}

}  // namespace vocable::binding
