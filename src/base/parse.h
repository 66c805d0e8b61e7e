/* Numbers as users type them. Each function takes the whole text or fails. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool parse_unsigned(const char *text, uint64_t limit, uint64_t *value);

/* With an optional k, M or G. */
bool parse_size(const char *text, uint64_t *bytes);

/* A decimal fraction with an optional s, ms, us or ns; without one, in `default_unit`. */
bool parse_duration(const char *text, uint64_t default_unit, uint64_t *nanoseconds);
