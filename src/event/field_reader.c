#include "event/field_reader.h"

#include "base/memory.h"
#include "base/text.h"
#include "event/fields.h"

#define COMMON_PREFIX "common_"
#define SUGGESTION_LIMIT 20

static bool consider(struct field_writer *fields, const struct event_field *field)
{
	struct field_reader *reader = container_of(fields, struct field_reader, fields);

	if (reader->is_found || !(reader->types >> field->type & 1))
		return true;
	if (reader->is_place ? !strcmp(field_writer_place(fields), reader->name)
			     : field->name && !strcmp(field->name, reader->name)) {
		bool is_exact = reader->is_place || fields->container == fields->levels;

		if (!is_exact && reader->has_candidate)
			return true;
		reader->is_found = is_exact;
		reader->has_candidate = reader->was_ever_found = true;
		reader->text.size = 0;
		buffer_add(&reader->text, field->bytes, field->size);
		reader->found = (struct event_field){ field->type, field->number,
						      buffer_text(&reader->text), field->size };
	} else if (reader->notes_others && field->name && reader->others.count < SUGGESTION_LIMIT) {
		name_table_row(&reader->others, field->name, strlen(field->name));
	}
	return true;
}

void field_reader_init(struct field_reader *reader, const char *name, unsigned int types)
{
	bool common_only = starts_with(name, COMMON_PREFIX);

	*reader = (struct field_reader){ .name = name + (common_only ? strlen(COMMON_PREFIX) : 0),
					 .is_place = strpbrk(name, ".["),
					 .is_ret = !strcmp(name, "ret"),
					 .types = types,
					 .common_only = common_only,
					 .others = { sizeof(struct named) } };
	field_writer_init(&reader->fields, consider, false);
}

void field_reader_free(struct field_reader *reader)
{
	field_writer_free(&reader->fields);
	buffer_free(&reader->text);
	name_table_free(&reader->others, NULL);
}

static bool search(struct field_reader *reader, const struct event *event, enum event_parts part)
{
	reader->notes_others = !reader->was_ever_found && part != PART_HEAD;
	if (part != PART_ARGUMENTS)
		event_write(event, part, &reader->fields.writer);
	else if (event_type(event)->arguments)
		event_type(event)->arguments(event, &reader->fields.writer);
	return reader->is_found;
}

const struct event_field *field_reader_read(struct field_reader *reader, const struct event *event)
{
	reader->is_found = reader->has_candidate = false;
	if (!reader->is_place &&
	    (reader->was_ever_found || reader->others.count == SUGGESTION_LIMIT))
		reader->fields.writer.wanted = reader->name;
	if (!event_kind_name(event))
		return NULL;
	/* No call has an argument called "ret", so theirs need not be decoded for it. */
	if (!(reader->is_ret && search(reader, event, PART_OUTCOME)) &&
	    !(!reader->common_only && search(reader, event, PART_ARGUMENTS)) && !reader->own_only &&
	    !search(reader, event, PART_OUTCOME | PART_DETAILS))
		search(reader, event, PART_HEAD);
	reader->notes_others = false;
	if (reader->fields.levels->count)
		field_writer_finish(&reader->fields);
	return reader->has_candidate ? &reader->found : NULL;
}
