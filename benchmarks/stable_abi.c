/* For stable_abi.py: lists of ids, made and read as the binding does it, or with the calls of the stable ABI. */
#include <Python.h>

long make_lists(PyObject* rows, int is_stable) {
  long count = 0;
  for (Py_ssize_t row = 0; row < PyList_GET_SIZE(rows); ++row) {
    PyObject* const from = PyList_GET_ITEM(rows, row);
    const Py_ssize_t size = PyList_GET_SIZE(from);
    PyObject* const made = PyList_New(size);
    for (Py_ssize_t i = 0; i < size; ++i) {
      PyObject* const id = Py_NewRef(PyList_GET_ITEM(from, i));
      is_stable ? (void)PyList_SetItem(made, i, id) : (void)PyList_SET_ITEM(made, i, id);
    }
    count += size;
    Py_DECREF(made);
  }
  return count;
}

static long read_digit(PyObject* id) {
#if PY_VERSION_HEX >= 0x030C0000
  return PyUnstable_Long_IsCompact((PyLongObject*)id) ? (long)PyUnstable_Long_CompactValue((PyLongObject*)id) : -1;
#else
  return Py_SIZE(id) == 1 ? (long)((PyLongObject*)id)->ob_digit[0] : 0;
#endif
}

long read_lists(PyObject* rows, int is_stable) {
  long sum = 0;
  for (Py_ssize_t row = 0; row < PyList_GET_SIZE(rows); ++row) {
    PyObject* const ids = PyList_GET_ITEM(rows, row);
    const Py_ssize_t size = PyList_GET_SIZE(ids);
    for (Py_ssize_t i = 0; i < size; ++i)
      sum += is_stable ? PyLong_AsLong(PyList_GetItem(ids, i)) : read_digit(PyList_GET_ITEM(ids, i));
  }
  return sum;
}
