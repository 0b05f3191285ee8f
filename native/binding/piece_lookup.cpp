// SentencePieceProcessor.piece_to_id for one str, where a Python frame would be most of the time.
#include "binding/common.h"

namespace vocable::binding {

namespace {

PyObject *table_name, *unknown_name;  // never freed

// `plain` is the method in Python, which takes all other calls.
PyObject* piece_to_id(PyObject* plain, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  if (count != 2 || keywords || !PyUnicode_CheckExact(arguments[1]))
    return call_python(plain, arguments, count, keywords);
  PyObject* const table = PyObject_GetAttr(arguments[0], table_name);
  if (table == nullptr) return nullptr;
  PyObject* const id = Py_XNewRef(PyDict_GetItemWithError(table, arguments[1]));
  Py_DECREF(table);
  return id || PyErr_Occurred() ? id : PyObject_GetAttr(arguments[0], unknown_name);
}

}  // namespace

void bind_piece_lookup(nb::module_& module) {
  table_name = checked(PyUnicode_InternFromString("_table")).release().ptr();
  unknown_name = checked(PyUnicode_InternFromString("_unknown")).release().ptr();
  module.def("quick_piece_to_id", [](nb::handle plain) {
    static PyMethodDef method{"piece_to_id", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(piece_to_id)),
                              METH_FASTCALL | METH_KEYWORDS,
                              "piece_to_id(self, piece)\n--\n\nReturn the id of a piece, or the unknown id."};
    return checked(PyInstanceMethod_New(checked(PyCFunction_New(&method, plain.ptr())).ptr()));
  });
}

}  // namespace vocable::binding
