#pragma once

#include <stddef.h>
#include <stdint.h>

/* The length of the well-formed sequence of several bytes at the start, or 0. */
size_t utf8_sequence_length(const uint8_t *bytes, size_t size);

/* How many of the first bytes are well-formed. */
size_t utf8_valid_length(const void *bytes, size_t size);
