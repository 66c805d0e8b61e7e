/* Opens the files that the targets run code from, before they can be deleted. Thread-safe. */
#pragma once

#include "abi/stack.h"
#include "base/buffer.h"

struct code_files;

struct code_files *code_files_new(void);

/* Closes the descriptors that the records name. */
void code_files_free(struct code_files *files);

/* Appends the record with its file opened. `path` is "" for memory that has no file. */
void code_files_add(struct code_files *files, struct mapping_record mapping, const char *path,
		    struct buffer *records);

/* Gives a record of the ptrace back end a descriptor of this process. */
void code_files_reopen(struct code_files *files, struct mapping_record *mapping);

/* The records of these two have a time of 0. */
void code_files_add_new_image(struct code_files *files, u32 pid, struct buffer *records);

/* Appends a record for each executable mapping that /proc shows in a range of addresses. */
void code_files_scan(struct code_files *files, u32 pid, u64 start, u64 end, struct buffer *records);
