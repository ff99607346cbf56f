/* The parts of Python 3.13's C API that this module uses, for 3.11 and 3.12. */
#ifndef BOWSTRING_PYTHON_COMPAT_H
#define BOWSTRING_PYTHON_COMPAT_H

#include "errors.h"

#if PY_VERSION_HEX < 0x030D0000
#define PyObject_GetOptionalAttr _PyObject_LookupAttr
#define PyThreadState_GetUnchecked _PyThreadState_UncheckedGet
#ifndef Py_BEGIN_CRITICAL_SECTION
#define Py_BEGIN_CRITICAL_SECTION(object) {
#define Py_END_CRITICAL_SECTION() }
#endif
#endif

#endif
