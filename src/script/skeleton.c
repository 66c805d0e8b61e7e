#include "script/skeleton.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/files.h"
#include "base/memory.h"
#include "base/name_table.h"
#include "base/scoped.h"
#include "base/text.h"
#include "output/stream.h"
#include "script/binding.h"
#include "script/field_names.h"
#include "script/value_builder.h"

#define SEAL "# spoor script -g replaces this file only while it has the checksum %016llx.\n"
#define SIZE_LIMIT (64 << 20)

/* Made by the build from python/skeleton.in and perl/skeleton.in. */
extern const char python_skeleton[], perl_skeleton[];

struct skeleton {
	struct sink sink;
	const struct language *language;
	const char *path;
	struct perf_view *view;
	struct hash_map seen; /* types, by their index */
	struct name_table handlers;
	size_t point_count;
	struct buffer text;
};

static char *seal_of(const char *text, size_t size)
{
	return format_string(SEAL, (unsigned long long)XXH64(text, size, 0));
}

static bool is_sealed(const char *text, size_t size)
{
	const char *end = memchr(text, '\n', size);
	SCOPED_MEMORY char *seal = end ? seal_of(end + 1, size - (end + 1 - text)) : NULL;

	return seal && !strncmp(text, seal, end + 1 - text);
}

bool skeleton_may_replace(const char *path, struct error *error)
{
	struct stat status;

	/* Nothing else is overwritten. */
	if (lstat(path, &status) || !S_ISREG(status.st_mode))
		return true;

	size_t size = 0;
	SCOPED_MEMORY char *text =
		status.st_size < SIZE_LIMIT ? read_file(&size, "%s", path) : copy_string("");

	if (!text)
		return errno == ENOENT ||
		       FAIL(error, "cannot read '%s': %s; name another file with -o", path,
			    strerror(errno));
	return !status.st_size || is_sealed(text, size) ||
	       FAIL(error, "'%s' exists and has been edited; move it, or name another file with -o",
		    path);
}

/* A literal that means the same bytes in both languages. */
static void add_literal(struct buffer *text, const char *bytes)
{
	buffer_add_char(text, '"');
	for (const u8 *next = (const u8 *)bytes; *next; next++) {
		if (*next < ' ' || *next == 0x7f || strchr("\"\\$@", *next))
			buffer_printf(text, "\\x%02x", *next);
		else
			buffer_add_char(text, *next < 0x80 ? (char)*next : '?');
	}
	buffer_add_char(text, '"');
}

static void add_field(struct buffer *text, const char *sigil, const struct script_field *field,
		      const struct named_fields *named)
{
	const char *namer = NULL;

	for (size_t i = 0; i < named->count; i++) {
		if (!strcmp(named->all[i].field, field->name))
			namer = named->all[i].delimiter ? "flag_str" : "symbol_str";
	}
	buffer_add_text(text, *sigil ? "        [" : "        (");
	add_literal(text, field->name);
	buffer_add_text(text, ", ");
	if (namer) {
		buffer_printf(text, "%s(%sevent_name, ", namer, sigil);
		add_literal(text, field->name);
		buffer_printf(text, ", %s%s%s) %s ", sigil, field->parameter,
			      *sigil ? " // 0" : " or 0", *sigil ? "||" : "or");
	}
	if (!namer && field->is_address)
		buffer_printf(text, "address(%s%s)", sigil, field->parameter);
	else if (field->kind == FIELD_OF_BYTES)
		buffer_printf(text, *sigil ? "unpack('H*', $%s)" : "%s.hex()", field->parameter);
	else
		buffer_printf(text, "%s%s", sigil, field->parameter);
	buffer_add_text(text, *sigil ? "],\n" : "),\n");
}

/* Tells the reader how to get at one argument, by the names that the first such call has. */
static void add_hint(struct buffer *text, const struct event *event, bool is_perl)
{
	struct arena arena = { 0 };
	struct value_builder builder;

	value_builder_init(&builder, &arena, false);

	struct script_value fields = event_value(&builder, event);

	for (const struct script_value *field = fields.first; field; field = field->next) {
		if (strcmp(field->key, "args") != 0 || !field->size)
			continue;
		buffer_printf(text, "    # The parameters are raw. decoded_event()%s has:",
			      is_perl ? "->{args}" : "[\"args\"]");
		for (const struct script_value *next = field->first; next; next = next->next)
			buffer_printf(text, " %s%s", next->key, next->next ? "," : "\n");
	}
	field_writer_free(&builder.fields);
	arena_free(&arena);
}

/* `event` is one of this type, if its arguments need decoding; else NULL. */
static void add_handler(struct skeleton *skeleton, const struct perf_type *type, const char *name,
			const struct event *event)
{
	const struct language *language = skeleton->language;
	bool is_perl = language->id == LANGUAGE_PERL;
	struct script_fields fields = script_fields_of(type);
	struct named_fields named = named_fields_of(type->point);
	struct buffer *text = &skeleton->text;

	buffer_printf(text, is_perl ? "\nsub %s {\n    my (" : "\n\ndef %s(\n        ", name);
	add_parameters(text, language, &fields, "\n        ");
	buffer_add_text(text, is_perl ? ") = @_;\n\n" : ",\n        perf_sample_dict):\n");
	if (event && !starts_with(type->point->full_name, "raw_syscalls:"))
		add_hint(text, event, is_perl);
	buffer_add_text(
		text,
		is_perl ? "    print_event($event_name, $common_cpu, $common_secs, "
			  "$common_nsecs, $common_pid, $common_comm,\n        $common_callchain,\n"
			: "    print_event(\n        event_name, common_cpu, common_secs, "
			  "common_nsecs, common_pid, common_comm,\n        common_callchain,\n");
	/* The first field says which call or signal it is. An operation has more of its own. */
	for (size_t i = 0; i < fields.count; i++) {
		if (!event || !i ||
		    (event->kind == EVENT_OPERATION && strcmp(fields.all[i].name, "ret") != 0))
			add_field(text, language->sigil, &fields.all[i], &named);
	}
	if (event)
		buffer_printf(text, "        %sdecoded_text(),\n",
			      is_perl ? "Perf::Trace::Context::" : "");
	buffer_add_text(text, is_perl ? "    );\n}\n" : "    )\n");
	named_fields_free(&named);
	script_fields_free(&fields);
}

static void add_type(struct skeleton *skeleton, const struct perf_type *type,
		     const struct event *event)
{
	if (!type || type->is_sample || hash_map_find(&skeleton->seen, type->index))
		return;
	hash_map_put(&skeleton->seen, type->index, skeleton);

	SCOPED_MEMORY char *name = handler_name(skeleton->language, type->point);

	if (name_table_find(&skeleton->handlers, name, strlen(name)))
		return;
	name_table_row(&skeleton->handlers, name, strlen(name));
	add_handler(skeleton, type, name, event);
}

/* Of these, perf's form has only registers and numbers. */
static bool needs_decoding(const struct event *event)
{
	return event->kind == EVENT_CALL_ENTRY || event->kind == EVENT_CALL_END ||
	       event->kind == EVENT_OPERATION || event->kind == EVENT_SIGNAL;
}

static void take_point(void *context, const struct perf_type *type)
{
	add_type(context, type, NULL);
}

static void take_event(struct sink *sink, const struct event *event)
{
	struct skeleton *skeleton = container_of(sink, struct skeleton, sink);
	size_t point_count =
		event->definitions ? event->definitions->of_kind[DEFINE_POINT].count : 0;

	if (point_count != skeleton->point_count)
		perf_view_each_point(skeleton->view, event->definitions, take_point, skeleton);
	skeleton->point_count = point_count;
	add_type(skeleton, perf_view_type(skeleton->view, event, FORM_SHOWN),
		 needs_decoding(event) ? event : NULL);
}

static bool flush(struct sink *sink)
{
	return true;
}

static bool write_script(const struct skeleton *skeleton, struct error *error)
{
	struct stream stream;

	if (!skeleton_may_replace(skeleton->path, error) ||
	    !stream_open(&stream, skeleton->path, false, error))
		return false;

	SCOPED_MEMORY char *seal = seal_of(skeleton->text.bytes, skeleton->text.size);

	buffer_add_text(&stream.buffer, seal);
	buffer_add(&stream.buffer, skeleton->text.bytes, skeleton->text.size);
	if (!stream_close(&stream, error))
		return false;
	fprintf(stderr, "spoor: wrote %s, with %zu handler%s; run it with: spoor script -s %s\n",
		skeleton->path, skeleton->handlers.count, skeleton->handlers.count == 1 ? "" : "s",
		skeleton->path);
	return true;
}

static bool finish(struct sink *sink, struct error *error)
{
	struct skeleton *skeleton = container_of(sink, struct skeleton, sink);
	bool ok = write_script(skeleton, error);

	name_table_free(&skeleton->handlers, NULL);
	hash_map_free(&skeleton->seen);
	buffer_free(&skeleton->text);
	perf_view_free(skeleton->view);
	free(skeleton);
	return ok;
}

struct sink *skeleton_new(const struct language *language, const char *path, bool raw_calls,
			  const struct trace_info *info)
{
	struct skeleton *skeleton = allocate(1, sizeof(*skeleton));

	*skeleton = (struct skeleton){ { take_event, flush, finish },
				       language,
				       path,
				       perf_view_new(info, raw_calls),
				       .handlers = { sizeof(struct named) } };
	buffer_add_text(&skeleton->text,
			language->id == LANGUAGE_PERL ? perl_skeleton : python_skeleton);
	return &skeleton->sink;
}
