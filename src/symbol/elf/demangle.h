/* C++ and Rust names as people write them. The caller frees each result. */
#pragma once

#include <stdbool.h>

bool name_is_mangled(const char *name);

/* Returns a copy if the name is not mangled. Rust's hash is left out. */
char *demangle(const char *name, bool with_parameters);

/* With the parameters, and a template's return type, as c++filt has it. NULL if it is not C++. */
char *demangle_signature(const char *name);
