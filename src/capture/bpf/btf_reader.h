/* Reads the kernel's BTF on a thread of its own, while the rest of the start goes on. */
#pragma once

#include "base/error.h"

struct btf;
#define BTF_PATH "/sys/kernel/btf/vmlinux"

struct btf_reader;

/* Whether the kernel has its types there, or the user has named another file. */
bool btf_is_offered(void);

struct btf_reader *btf_reader_new(void);
void btf_reader_free(struct btf_reader *reader);

/* The types last as long as the reader. */
const struct btf *btf_reader_await(struct btf_reader *reader, struct error *error);
