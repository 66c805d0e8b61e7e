/* Creates the file for a recording, which holds a program's data and so is its user's alone. */
#pragma once

#include "base/error.h"

/* An existing file becomes PATH.old. A device or a pipe is just opened. Returns -1 on failure. */
int private_file_create(const char *path, struct error *error);
