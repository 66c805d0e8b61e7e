#include "event/field_writer.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/memory.h"

/* A note is begun only once it has a member. */
#define GROUP_EMPTY_NOTE UINT8_MAX

static struct field_writer *fields_of(struct writer *out)
{
	return container_of(out, struct field_writer, writer);
}

static inline bool is_object(u8 group)
{
	return group == GROUP_STRUCT || group == GROUP_ARGUMENTS || group == GROUP_CALL ||
	       group == GROUP_NOTE;
}

static inline bool is_transparent(u8 group)
{
	return group == GROUP_POINTEE || group == GROUP_WRAPPER || group == GROUP_EMPTY_NOTE;
}

static inline void set_key(struct field_writer *fields, const char *key)
{
	fields->container->key = key;
	fields->key_given = true;
}

static void open_note(struct field_writer *fields);

/* Gives the field its name. Returns false as `put` does. */
static inline bool put(struct field_writer *fields, struct event_field *field)
{
	if (fields->ignored_depth)
		return true;
	if (fields->level->group == GROUP_EMPTY_NOTE)
		open_note(fields);

	struct field_level *level = fields->container;

	level->count++;
	if (is_object(level->group)) {
		if (!fields->key_given) {
			sprintf(level->made_key, "value%u", level->count);
			level->key = level->made_key;
		}
		field->name = level->key;
		field->name_lasts = level->key != level->made_key;
	}
	fields->key_given = fields->is_withheld = false;
	fields->style = FIELD_PLAIN;
	return fields->put(fields, field);
}

static bool put_text(struct field_writer *fields, const char *bytes, size_t size)
{
	return put(fields, &(struct event_field){ FIELD_IS_TEXT, .bytes = bytes, .size = size });
}

/* A note needs the value that it is on, even if that repeats another. */
static void open_note(struct field_writer *fields)
{
	fields->level->group = GROUP_WRAPPER;
	if (fields->is_withheld) {
		fields->key_given = true;
		put(fields, &fields->last_number);
	}
	set_key(fields, "note");
	put(fields, &(struct event_field){ FIELD_IS_OBJECT });
	fields->level->group = GROUP_NOTE;
	fields->container = fields->level;
}

/* Of the latest value of the level `last`. An event's arguments have no "args." before them. */
static void add_place(struct buffer *place, const struct field_writer *fields,
		      const struct field_level *last)
{
	size_t start = place->size;

	for (const struct field_level *level = fields->levels; level <= last; level++) {
		if (level->group == GROUP_ARGUMENTS)
			place->size = start;
		if (is_object(level->group)) {
			if (place->size > start)
				buffer_add_char(place, '.');
			buffer_add_text(place, level->key);
		} else if (!is_transparent(level->group)) {
			buffer_printf(place, "[%u]", level->count - 1);
		}
	}
	buffer_add_char(place, '\0');
}

const char *field_writer_place(struct field_writer *fields)
{
	fields->scratch.size = 0;
	add_place(&fields->scratch, fields, fields->level);
	return fields->scratch.bytes;
}

static void remark(struct field_writer *fields, enum remark kind)
{
	if (!fields->ignored_depth)
		add_place(&fields->remarks[kind], fields, fields->level);
}

static enum remark remark_for(enum absence absence)
{
	return absence == ABSENT_UNREADABLE	 ? REMARK_UNREADABLE
	       : absence == ABSENT_OPTIMISED_OUT ? REMARK_OPTIMISED_OUT
						 : REMARK_CUT;
}

static void take_field(struct writer *out, const char *name, enum field_style style)
{
	struct field_writer *fields = fields_of(out);

	if (fields->ignored_depth)
		return;
	if (fields->level->group == GROUP_EMPTY_NOTE)
		open_note(fields);
	set_key(fields, name);
	fields->style = style;
	fields->is_withheld = false;
}

static void take_begin(struct writer *out, enum group group, const char *label)
{
	struct field_writer *fields = fields_of(out);

	if (fields->ignored_depth || group == GROUP_COMMENT || group == GROUP_PREFACE ||
	    fields->level == &fields->levels[FIELD_DEPTH_LIMIT - 1]) {
		fields->ignored_depth++;
		return;
	}
	if (fields->level->group == GROUP_EMPTY_NOTE)
		open_note(fields);

	u8 kept = group == GROUP_NOTE ? GROUP_EMPTY_NOTE : group;

	if (fields->style == FIELD_MERGED ||
	    (group == GROUP_OR && fields->container->group == GROUP_OR))
		kept = GROUP_WRAPPER;
	if (!is_transparent(kept)) {
		put(fields,
		    &(struct event_field){ is_object(kept) ? FIELD_IS_OBJECT : FIELD_IS_LIST });
		fields->container = fields->level + 1;
	}
	fields->level++;
	fields->level->group = kept;
	fields->level->count = 0;
	fields->level->key = "";
}

static void take_end(struct writer *out)
{
	struct field_writer *fields = fields_of(out);

	if (fields->ignored_depth) {
		fields->ignored_depth--;
		return;
	}
	if (fields->level == fields->levels)
		return;

	u8 group = fields->level--->group;

	if (is_transparent(group))
		return;
	for (fields->container = fields->level; is_transparent(fields->container->group);)
		fields->container--;
	fields->put(fields, &(struct event_field){ is_object(group) ? FIELD_IS_OBJECT_END
								    : FIELD_IS_LIST_END });
}

static void take_number(struct writer *out, u64 value, enum number_format format)
{
	struct field_writer *fields = fields_of(out);
	struct event_field field = { format == NUMBER_ADDRESS ? FIELD_IS_HEX
				     : format == NUMBER_SIGNED && (s64)value < 0
					     ? FIELD_IS_NEGATIVE
					     : FIELD_IS_UNSIGNED,
				     value };

	if (fields->ignored_depth)
		return;
	if (fields->style == FIELD_UNLESS_REPEATED && fields->last_number.number == value &&
	    fields->last_number.type == field.type) {
		fields->is_withheld = true;
		fields->key_given = false;
		fields->style = FIELD_PLAIN;
		return;
	}
	put(fields, &field);
	if (format == NUMBER_SIGNED) {
		fields->last_number.type = field.type;
		fields->last_number.number = value;
	}
}

static void take_word(struct writer *out, const char *word)
{
	put_text(fields_of(out), word, strlen(word));
}

static void take_constant(struct writer *out, const struct constant *constant)
{
	if (constant->name)
		take_word(out, constant->name);
	else
		take_number(out, constant->value, constant->format);
}

static void take_flags(struct writer *out, const struct flags *flags)
{
	take_begin(out, GROUP_OR, NULL);
	for (unsigned int i = 0; i < flags->count; i++)
		take_word(out, flags->names[i]);
	if (flags->unnamed)
		take_number(out, flags->unnamed, NUMBER_ADDRESS);
	take_end(out);
}

static void take_cut_short(struct writer *out)
{
	remark(fields_of(out), REMARK_CUT);
}

static void take_string(struct writer *out, const void *bytes, size_t size, unsigned int flags)
{
	struct field_writer *fields = fields_of(out);
	struct buffer *hex = &fields->remarks[REMARK_BYTES], abstract = { 0 };

	if (flags & STRING_ABSTRACT) {
		buffer_add_char(&abstract, '@');
		buffer_add(&abstract, bytes, size);
	}
	if (!put_text(fields, abstract.bytes ?: bytes, abstract.size ?: size) &&
	    !(flags & STRING_LABEL)) {
		remark(fields, REMARK_BYTES);
		for (size_t i = 0; i < size; i++)
			buffer_add_hex(hex, ((const u8 *)bytes)[i], 2);
		buffer_add_char(hex, '\0');
	}
	if (abstract.bytes)
		buffer_free(&abstract);
	if (flags & STRING_CUT)
		take_cut_short(out);
}

static void take_address(struct writer *out, u64 address, enum absence absence)
{
	put(fields_of(out),
	    &(struct event_field){ address ? FIELD_IS_HEX : FIELD_IS_NULL, address });
	if (absence != ABSENT_BY_CHOICE)
		remark(fields_of(out), remark_for(absence));
}

/* A struct that is abbreviated on request is not cut: each of its members is whole. */
static void take_more(struct writer *out, u64 address, enum absence absence)
{
	struct field_writer *fields = fields_of(out);

	if (!fields->ignored_depth && fields->level > fields->levels &&
	    fields->level->group != GROUP_ARGUMENTS &&
	    (absence != ABSENT_BY_CHOICE || !is_object(fields->container->group)))
		add_place(&fields->remarks[remark_for(absence)], fields, fields->level - 1);
}

static void take_changed(struct writer *out)
{
	struct field_writer *fields = fields_of(out);
	struct field_level *level = fields->container;
	size_t size = strnlen(level->key, sizeof(level->made_key) - sizeof("_out"));

	if (fields->ignored_depth)
		return;
	memmove(level->made_key, level->key, size);
	memcpy(level->made_key + size, "_out", sizeof("_out"));
	set_key(fields, level->made_key);
}

static void take_descriptor(struct writer *out, const struct descriptor *descriptor)
{
	struct field_writer *fields = fields_of(out);
	const char *path = descriptor->details ?: descriptor->path;

	if (descriptor->is_directory && descriptor->number == AT_FDCWD)
		take_word(out, "AT_FDCWD");
	else
		take_number(out, descriptor->number, NUMBER_SIGNED);
	if (!descriptor->path || !fields->paths || fields->ignored_depth)
		return;
	remark(fields, REMARK_PATHS);
	buffer_add(&fields->remarks[REMARK_PATHS], path, strlen(path) + 1);
	if (descriptor->cut)
		take_cut_short(out);
}

static void take_pid(struct writer *out, struct task_id id, const struct task_names *names)
{
	take_number(out, id.number, NUMBER_SIGNED);
}

static bool decline_phrase(struct writer *out, const char *text)
{
	return false;
}

static void take_boolean(struct writer *out, bool value)
{
	put(fields_of(out), &(struct event_field){ FIELD_IS_BOOLEAN, value });
}

/* JSON has no number for infinity or NaN. */
static void take_real(struct writer *out, long double value, const char *digits)
{
	put(fields_of(out),
	    &(struct event_field){ __builtin_isfinite(value) ? FIELD_IS_REAL : FIELD_IS_TEXT,
				   .bytes = digits, .size = strlen(digits) });
}

static void take_missing(struct writer *out, enum absence absence)
{
	take_address(out, 0, absence == ABSENT_OPTIMISED_OUT ? absence : ABSENT_UNREADABLE);
}

static const struct writer_ops field_ops = {
	.field = take_field,
	.begin = take_begin,
	.end = take_end,
	.number = take_number,
	.constant = take_constant,
	.flags = take_flags,
	.word = take_word,
	.string = take_string,
	.address = take_address,
	.more = take_more,
	.cut_short = take_cut_short,
	.changed = take_changed,
	.descriptor = take_descriptor,
	.pid = take_pid,
	.phrase = decline_phrase,
	.boolean = take_boolean,
	.real = take_real,
	.missing = take_missing,
};

void field_writer_init(struct field_writer *fields,
		       bool (*put)(struct field_writer *fields, const struct event_field *field),
		       bool paths)
{
	*fields = (struct field_writer){ { &field_ops },
					 put,
					 paths,
					 .level = fields->levels,
					 .container = fields->levels,
					 .levels = { { GROUP_STRUCT, .key = "" } } };
}

void field_writer_free(struct field_writer *fields)
{
	buffer_free(&fields->scratch);
	for (int i = 0; i < REMARK_COUNT; i++)
		buffer_free(&fields->remarks[i]);
}

static void put_remarks(struct field_writer *fields, const char *name, struct buffer *remarks,
			bool have_values)
{
	fields->put(fields, &(struct event_field){ have_values ? FIELD_IS_OBJECT : FIELD_IS_LIST,
						   .name = name });
	for (const char *next = remarks->bytes; next < remarks->bytes + remarks->size;) {
		struct event_field field = { FIELD_IS_TEXT };

		if (have_values) {
			field.name = next;
			next += strlen(next) + 1;
		}
		field.bytes = next;
		field.size = strlen(next);
		next += field.size + 1;
		fields->put(fields, &field);
	}
	fields->put(fields,
		    &(struct event_field){ have_values ? FIELD_IS_OBJECT_END : FIELD_IS_LIST_END });
	remarks->size = 0;
}

void field_writer_finish(struct field_writer *fields)
{
	static const char *const names[] = { "cut", "unreadable", "optimised_out", "bytes",
					     "paths" };

	fields->ignored_depth = 0;
	while (fields->level > fields->levels)
		take_end(&fields->writer);
	fields->level->count = 0;
	fields->level->key = "";
	for (int i = 0; i < REMARK_COUNT; i++) {
		if (fields->remarks[i].size)
			put_remarks(fields, names[i], &fields->remarks[i], i >= REMARK_BYTES);
	}
}
