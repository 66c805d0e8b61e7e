#include "output/json/json_writer.h"

#include <stdio.h>
#include <sys/param.h>

#include "base/memory.h"
#include "output/json/json_string.h"

#define AT_FDCWD_VALUE (-100)

static struct json_writer *json_of(struct writer *out)
{
	return container_of(out, struct json_writer, writer);
}

static bool is_object(u8 kind)
{
	return kind == GROUP_STRUCT || kind == GROUP_CALL || kind == GROUP_NOTE;
}

static bool is_transparent(u8 kind)
{
	return kind == GROUP_POINTEE || kind == GROUP_WRAPPER;
}

/* The object or list that takes the next value. */
static struct json_level *container(struct json_writer *json)
{
	struct json_level *level = &json->levels[json->depth];

	while (is_transparent(level->kind))
		level--;
	return level;
}

static void set_key(struct json_writer *json, const char *key, const char *suffix)
{
	struct json_level *level = container(json);
	size_t size = strnlen(key, sizeof(level->key) - 1 - strlen(suffix));

	memmove(level->key, key, size);
	memcpy(level->key + size, suffix, strlen(suffix) + 1);
	json->key_given = true;
}

/* Writes what precedes a value. Returns false if the value is to be left out. */
static bool start_value(struct json_writer *json)
{
	struct json_level *level = container(json);

	if (json->ignored_depth)
		return false;
	if (level->count++)
		buffer_add_char(json->buffer, ',');
	if (is_object(level->kind)) {
		if (!json->key_given)
			snprintf(level->key, sizeof(level->key), "value%u", level->count);
		add_json_text(json->buffer, level->key);
		buffer_add_char(json->buffer, ':');
	}
	json->key_given = false;
	return true;
}

/* Starts a remark on the latest value of the level at `depth`, as in "msg.msg_iov[0]". */
static struct buffer *start_remark(struct json_writer *json, enum remark kind, unsigned int depth)
{
	struct buffer *remarks = &json->remarks[kind], *place = &json->place;

	place->size = 0;
	for (const struct json_level *level = json->levels; level <= json->levels + depth;
	     level++) {
		if (is_object(level->kind)) {
			if (place->size)
				buffer_add_char(place, '.');
			buffer_add_text(place, level->key);
		} else if (!is_transparent(level->kind)) {
			buffer_printf(place, "[%u]", level->count - 1);
		}
	}
	if (remarks->size)
		buffer_add_char(remarks, ',');
	add_json_text(remarks, buffer_text(place));
	return remarks;
}

static void remark_absence(struct json_writer *json, enum absence absence, unsigned int depth)
{
	start_remark(json, absence == ABSENT_UNREADABLE ? REMARK_UNREADABLE : REMARK_CUT, depth);
}

static void json_field(struct writer *out, const char *name, enum field_style style)
{
	if (!json_of(out)->ignored_depth)
		set_key(json_of(out), name, "");
}

static void json_begin(struct writer *out, enum group group, const char *label)
{
	struct json_writer *json = json_of(out);

	if (json->ignored_depth || group == GROUP_COMMENT || group == GROUP_PREFACE ||
	    json->depth == JSON_DEPTH_LIMIT - 1) {
		json->ignored_depth++;
		return;
	}
	if (group == GROUP_OR && container(json)->kind == GROUP_OR)
		group = GROUP_WRAPPER;
	if (group == GROUP_NOTE)
		set_key(json, "note", "");
	if (!is_transparent(group)) {
		start_value(json);
		buffer_add_char(json->buffer, is_object(group) ? '{' : '[');
	}
	json->levels[++json->depth].kind = group;
	json->levels[json->depth].count = 0;
	json->levels[json->depth].key[0] = '\0';
}

static void json_end(struct writer *out)
{
	struct json_writer *json = json_of(out);
	const struct json_level *level = &json->levels[json->depth];

	if (json->ignored_depth) {
		json->ignored_depth--;
	} else if (json->depth) {
		if (level->kind == GROUP_NOTE && !level->count)
			json->buffer->size -= strlen(",\"note\":{");
		else if (!is_transparent(level->kind))
			buffer_add_char(json->buffer, is_object(level->kind) ? '}' : ']');
		json->depth--;
	}
}

static void json_number(struct writer *out, u64 value, enum number_format format)
{
	if (!start_value(json_of(out)))
		return;
	if (format == NUMBER_SIGNED)
		buffer_add_signed(json_of(out)->buffer, (s64)value);
	else
		buffer_add_unsigned(json_of(out)->buffer, value);
}

static void json_word(struct writer *out, const char *word)
{
	if (start_value(json_of(out)))
		add_json_text(json_of(out)->buffer, word);
}

static void add_hex_string(struct json_writer *json, u64 value)
{
	buffer_add_text(json->buffer, "\"0x");
	buffer_add_hex(json->buffer, value, 0);
	buffer_add_char(json->buffer, '"');
}

static void json_constant(struct writer *out, const struct constant *constant)
{
	if (constant->name)
		json_word(out, constant->name);
	else
		json_number(out, constant->value, constant->format);
}

static void json_flags(struct writer *out, const struct flags *flags)
{
	json_begin(out, GROUP_OR, NULL);
	for (unsigned int i = 0; i < flags->count; i++)
		json_word(out, flags->names[i]);
	if (flags->unnamed && start_value(json_of(out)))
		add_hex_string(json_of(out), flags->unnamed);
	json_end(out);
}

static void json_cut_short(struct writer *out)
{
	if (!json_of(out)->ignored_depth)
		start_remark(json_of(out), REMARK_CUT, json_of(out)->depth);
}

static void json_string(struct writer *out, const void *bytes, size_t size, unsigned int flags)
{
	struct json_writer *json = json_of(out);

	if (!start_value(json))
		return;

	size_t start = json->buffer->size;

	if (!add_json_string(json->buffer, bytes, size)) {
		struct buffer *remark = start_remark(json, REMARK_BYTES, json->depth);

		buffer_add_text(remark, ":\"");
		for (size_t i = 0; i < size; i++)
			buffer_add_hex(remark, ((const u8 *)bytes)[i], 2);
		buffer_add_char(remark, '"');
	}
	if (flags & STRING_ABSTRACT) {
		buffer_add_char(json->buffer, '\0');
		memmove(json->buffer->bytes + start + 2, json->buffer->bytes + start + 1,
			json->buffer->size - start - 2);
		json->buffer->bytes[start + 1] = '@';
	}
	if (flags & STRING_CUT)
		json_cut_short(out);
}

static void json_address(struct writer *out, u64 address, enum absence absence)
{
	struct json_writer *json = json_of(out);

	if (!start_value(json))
		return;
	if (address)
		add_hex_string(json, address);
	else
		buffer_add_text(json->buffer, "null");
	if (absence != ABSENT_BY_CHOICE)
		remark_absence(json, absence, json->depth);
}

/* A struct that is abbreviated on request is not cut: each of its members is whole. */
static void json_more(struct writer *out, u64 address, enum absence absence)
{
	struct json_writer *json = json_of(out);

	if (!json->ignored_depth && json->depth &&
	    (absence != ABSENT_BY_CHOICE || !is_object(container(json)->kind)))
		remark_absence(json, absence, json->depth - 1);
}

static void json_changed(struct writer *out)
{
	struct json_writer *json = json_of(out);

	if (!json->ignored_depth)
		set_key(json, container(json)->key, "_out");
}

static void json_descriptor(struct writer *out, const struct descriptor *descriptor)
{
	struct json_writer *json = json_of(out);

	if (descriptor->is_directory && descriptor->number == AT_FDCWD_VALUE)
		json_word(out, "AT_FDCWD");
	else
		json_number(out, descriptor->number, NUMBER_SIGNED);
	if (!descriptor->path || !json->paths || json->ignored_depth)
		return;

	struct buffer *remark = start_remark(json, REMARK_PATHS, json->depth);

	buffer_add_char(remark, ':');
	add_json_text(remark, descriptor->details ?: descriptor->path);
	if (descriptor->cut)
		json_cut_short(out);
}

static void json_pid(struct writer *out, int pid)
{
	json_number(out, pid, NUMBER_SIGNED);
}

static bool json_phrase(struct writer *out, const char *text)
{
	return false;
}

static void json_boolean(struct writer *out, bool value)
{
	if (start_value(json_of(out)))
		buffer_add_text(json_of(out)->buffer, value ? "true" : "false");
}

/* JSON has no number for infinity or NaN. */
static void json_real(struct writer *out, long double value, const char *digits)
{
	if (!__builtin_isfinite(value))
		json_word(out, digits);
	else if (start_value(json_of(out)))
		buffer_add_text(json_of(out)->buffer, digits);
}

static void json_missing(struct writer *out, enum absence absence)
{
	struct json_writer *json = json_of(out);

	if (!start_value(json))
		return;
	buffer_add_text(json->buffer, "null");
	start_remark(json,
		     absence == ABSENT_OPTIMISED_OUT ? REMARK_OPTIMISED_OUT : REMARK_UNREADABLE,
		     json->depth);
}

static const struct writer_ops json_ops = {
	.field = json_field,
	.begin = json_begin,
	.end = json_end,
	.number = json_number,
	.constant = json_constant,
	.flags = json_flags,
	.word = json_word,
	.string = json_string,
	.address = json_address,
	.more = json_more,
	.cut_short = json_cut_short,
	.changed = json_changed,
	.descriptor = json_descriptor,
	.pid = json_pid,
	.phrase = json_phrase,
	.boolean = json_boolean,
	.real = json_real,
	.missing = json_missing,
};

void json_writer_init(struct json_writer *json, struct buffer *buffer, bool paths)
{
	*json = (struct json_writer){ { &json_ops }, buffer, paths };
}

void json_writer_free(struct json_writer *json)
{
	buffer_free(&json->place);
	for (int i = 0; i < REMARK_COUNT; i++)
		buffer_free(&json->remarks[i]);
}

void json_writer_start(struct json_writer *json, bool filled)
{
	json->depth = json->ignored_depth = 0;
	json->key_given = false;
	json->levels[0].kind = GROUP_STRUCT;
	json->levels[0].count = filled;
}

void json_writer_add_remarks(struct json_writer *json)
{
	static const char *const openings[] = { ",\"cut\":[", ",\"unreadable\":[",
						",\"optimised_out\":[", ",\"bytes\":{",
						",\"paths\":{" };

	for (int i = 0; i < REMARK_COUNT; i++) {
		if (!json->remarks[i].size)
			continue;
		buffer_add_text(json->buffer, openings[i]);
		buffer_add(json->buffer, json->remarks[i].bytes, json->remarks[i].size);
		buffer_add_char(json->buffer, i < REMARK_BYTES ? ']' : '}');
		json->remarks[i].size = 0;
	}
}
