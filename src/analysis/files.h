/* The bytes and the time that calls spend on each file, pipe and socket. */
#pragma once

#include "analysis/table.h"
#include "base/name_table.h"
#include "event/event.h"

/* What a call does with its descriptors. */
enum file_use {
	USE_OTHER,
	USE_NONE, /* it waits for other files, or names one only in passing */
	USE_READ, /* from here on, the result counts bytes */
	USE_WRITE,
	USE_COPY,
	USE_COPY_BACK, /* to the first from the second */
	USE_RECEIVE_MANY,
	USE_SEND_MANY,
};

struct file_row {
	struct named named;
	char *label;  /* a socket's addresses, or NULL */
	bool partial; /* some of its earlier use may be among the others' */
	bool chosen;
	char reader[COMM_SIZE + 1]; /* the first; these say what a pipe is for */
	char writer[COMM_SIZE + 1];
	u64 calls;
	u64 time;
	u64 read;
	u64 written;
};

struct files *files_new(void);
void files_free(struct files *files);

enum file_use file_use_of(const char *call_name, bool is_operation);

void files_take(struct files *files, const struct call *call, enum file_use use, u64 duration);

/* Fills the table with the busiest by time and by bytes in turn, ordered by time. */
void files_add_busiest(const struct files *files, struct cells *owner, struct table *table);
