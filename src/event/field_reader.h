/* Reads one field of events, by its name. */
#pragma once

#include "base/name_table.h"
#include "event/event.h"
#include "event/field_writer.h"

struct field_reader {
	struct field_writer fields;
	const char *name;
	unsigned int types;
	bool is_place;
	bool is_ret;
	bool common_only;
	bool own_only; /* the caller may set it, so that events without such an argument lack the
			  field */
	bool is_found;
	bool has_candidate; /* perhaps only a member of a struct */
	bool was_ever_found;
	struct event_field found;
	struct buffer text;

	/* Until it has been found: some other names that would do, for an error to suggest. */
	struct name_table others;
	bool notes_others;
};

/*
 * The name is a place, such as "count" or "msg.msg_iov[0].iov_len". An event's own argument wins a
 * clash, unless the name has "common_" before it. Where nothing has that place, the first member
 * of that name in any struct will do. `types` has a bit for each field_type of a single value that
 * is wanted. It keeps the name, and must not move.
 */
void field_reader_init(struct field_reader *reader, const char *name, unsigned int types);
void field_reader_free(struct field_reader *reader);

/* Valid until the next call; or NULL. */
const struct event_field *field_reader_read(struct field_reader *reader, const struct event *event);
