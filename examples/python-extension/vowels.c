#include <Python.h>

static PyObject *count_vowels(PyObject *module, PyObject *argument) {
    Py_ssize_t size, vowels = 0;
    const char *text = PyUnicode_AsUTF8AndSize(argument, &size);
    if (!text)
        return NULL;
    for (Py_ssize_t i = 0; i < size; i++) {
        char letter = text[i] | 0x20;
        vowels += letter == 'a' || letter == 'e' || letter == 'i' || letter == 'o' || letter == 'u';
    }
    return PyLong_FromSsize_t(vowels);
}

static PyMethodDef methods[] = {{"count", count_vowels, METH_O, "The number of ASCII vowels in a string."}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "vowels", .m_methods = methods};

PyMODINIT_FUNC PyInit_vowels(void) { return PyModuleDef_Init(&definition); }
