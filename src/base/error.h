/* A function that can fail returns false or NULL, and says why in the caller's struct error. */
#pragma once

#include <stdbool.h>

struct error {
	char message[2048]; /* what failed, why, and what to do */
};

void error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)
