/* Files by a path that is given as to printf, mostly in /proc and /sys. A failure leaves errno. */
#pragma once

#include <stddef.h>
#include <stdio.h>
#include <sys/types.h>

/* With O_CLOEXEC. */
int open_path(int flags, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For reading. */
FILE *fopen_path(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* All of it with a NUL after it, for the caller to free; or NULL. `size` may be NULL. */
char *read_file(size_t *size, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The numbers among a folder's names, such as pids, for the caller to free. NULL if it has none. */
pid_t *list_numbers(size_t *count, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* What follows the key's first appearance in a text, which may be NULL; else "". */
const char *text_after(const char *text, const char *key);
