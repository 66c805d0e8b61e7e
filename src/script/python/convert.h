/* Values as Python objects. */
#pragma once

#include <Python.h>

#include "script/engine.h"

/* Returns a new reference, or NULL with an exception set. */
PyObject *python_object(const struct script_value *value);

/* Drops the objects that are kept for reuse. */
void python_forget_objects(void);
