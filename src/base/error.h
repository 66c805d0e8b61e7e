/* A function that can fail returns false or NULL, and says why in the caller's struct error. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

struct error {
	char message[2048]; /* what failed, why, and what to do */
};

void error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* What does not fit goes from the middle, as the cause and the remedy follow a long quotation. */
void format_shortened(char *text, size_t room, const char *format, va_list arguments)
	__attribute__((format(printf, 3, 0)));

#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)
