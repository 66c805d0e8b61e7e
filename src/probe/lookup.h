/* Finds what a spec names, or says what is wrong with the name. */
#pragma once

#include "probe/syntax/spec.h"
#include "symbol/places/lines.h"

bool look_up_functions(struct functions *functions, struct binary *binary, const struct spec *spec,
		       struct error *error);
struct source_lines *look_up_file(struct binary *binary, const struct spec *spec,
				  struct error *error);

/* The places at which the functions of that name are defined. The caller frees them. */
struct source_position *look_up_definitions(size_t *count, struct binary *binary,
					    const struct function *function,
					    const struct spec *spec, struct error *error);

/* For a line that has no site. `first` is the function's first line, or 0. Returns false. */
bool fail_without_code(struct source_lines *lines, int first, const struct spec *spec,
		       struct error *error);
