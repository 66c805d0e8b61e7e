#include "file/perf/perf_header.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "event/tracepoint.h"

#define TRACING_MAGIC "\x17\x08\x44tracing"
#define UPDATE_OF_NAME 2

static void replace_text(char **text, struct cursor bytes)
{
	free(*text);
	*text = format_string("%.*s", (int)MIN(cursor_left(&bytes), INT32_MAX), bytes.next);
}

/* Bytes after a size of the given width. */
static struct cursor take_sized(struct cursor *cursor, size_t width)
{
	u64 size = cursor_number(cursor, width);

	return cursor_part(cursor, size);
}

static struct cursor take_string(struct cursor *cursor)
{
	return take_sized(cursor, sizeof(u32));
}

bool perf_header_add_event(struct perf_header *header, struct cursor attributes, struct cursor ids)
{
	if (cursor_left(&attributes) < PERF_ATTR_SIZE_VER0)
		return false;

	struct perf_event *event = allocate(1, sizeof(*event));

	memcpy(&event->attributes, attributes.next,
	       MIN(cursor_left(&attributes), sizeof(event->attributes)));
	APPEND(header->events, header->event_count, event);
	event->number = header->event_count;
	while (cursor_left(&ids) >= sizeof(u64)) {
		struct perf_counter *counter =
			hash_map_ensure(&header->counters, cursor_u64(&ids), sizeof(*counter));

		counter->event = event;
	}
	return true;
}

static void add_format(struct perf_header *header, const char *system, struct cursor text)
{
	char *format = NULL;

	replace_text(&format, text);

	const char *line = strstr(format, "\nID: ");
	u64 id = line ? strtoull(line + strlen("\nID: "), NULL, 10) : 0;

	for (size_t i = 0; line && i < header->event_count; i++) {
		struct perf_event *event = header->events[i];

		if (event->attributes.type == PERF_TYPE_TRACEPOINT &&
		    event->attributes.config == id) {
			replace_text(&event->format, text);
			replace_text(&event->system, cursor_over(system, strlen(system)));
		}
	}
	free(format);
}

static void add_formats(struct perf_header *header, const char *system, struct cursor *bytes)
{
	for (u32 count = cursor_u32(bytes); count && !bytes->overrun; count--)
		add_format(header, system, take_sized(bytes, sizeof(u64)));
}

/* Lines such as: 0xffffffff82a1b2c3 : "text" */
static void add_kernel_strings(struct perf_header *header, struct cursor bytes)
{
	char *text = NULL, *position;

	replace_text(&text, bytes);
	for (char *line = strtok_r(text, "\n", &position); line;
	     line = strtok_r(NULL, "\n", &position)) {
		char *opening = strchr(line, '"'), *closing = strrchr(line, '"');

		if (opening == closing)
			continue;
		*closing = '\0';
		add_kernel_string(&header->kernel_strings, strtoull(line, NULL, 16), opening + 1);
	}
	free(text);
}

/* As trace-cmd.dat(5) has it. */
static bool add_tracing_data(struct perf_header *header, struct cursor bytes)
{
	const char *magic = cursor_take(&bytes, strlen(TRACING_MAGIC), 1);

	if (!magic || memcmp(magic, TRACING_MAGIC, strlen(TRACING_MAGIC)) != 0)
		return false;
	cursor_text(&bytes); /* its version */
	cursor_take(&bytes, 2 + sizeof(u32),
		    1);		      /* byte order, and the sizes of a long and a page */
	for (int i = 0; i < 2; i++) { /* the headers of a page and of an event */
		cursor_text(&bytes);
		take_sized(&bytes, sizeof(u64));
	}
	add_formats(header, "ftrace", &bytes);
	for (u32 count = cursor_u32(&bytes); count && !bytes.overrun; count--)
		add_formats(header, cursor_text(&bytes), &bytes);
	take_string(&bytes); /* the kernel's symbols, which perf leaves out */
	add_kernel_strings(header, take_string(&bytes));
	return !bytes.overrun;
}

static bool add_build_id(struct perf_header *header, struct perf_record record)
{
	struct named_build_id named = { 0 };

	cursor_u32(&record.body); /* the pid of a virtual machine */

	const u8 *id = cursor_take(&record.body, BUILD_ID_LIMIT + sizeof(u32), 1);

	if (!id)
		return false;
	memcpy(named.id.bytes, id, BUILD_ID_LIMIT);
	named.id.size = record.header.misc & PERF_MISC_BUILD_ID_SIZE
				? MIN(id[BUILD_ID_LIMIT], BUILD_ID_LIMIT)
				: BUILD_ID_LIMIT;
	replace_text(&named.path, record.body);
	APPEND(header->build_ids, header->build_id_count, named);
	return true;
}

static bool add_build_ids(struct perf_header *header, struct cursor bytes)
{
	while (cursor_left(&bytes) >= sizeof(struct perf_event_header)) {
		struct perf_event_header head;

		memcpy(&head, bytes.next, sizeof(head));

		const void *record = cursor_take(&bytes, head.size, 1);

		if (!record || head.size < sizeof(head) ||
		    !add_build_id(header, perf_record_at(record)))
			return false;
	}
	return true;
}

static void add_names(struct perf_header *header, struct cursor *bytes)
{
	u32 count = cursor_u32(bytes), attribute_size = cursor_u32(bytes);

	for (size_t i = 0; i < count && i < header->event_count; i++) {
		cursor_take(bytes, attribute_size, 1);

		u32 id_count = cursor_u32(bytes);
		struct cursor name = take_string(bytes);

		if (!bytes->overrun)
			replace_text(&header->events[i]->name, name);
		cursor_take(bytes, id_count, sizeof(u64));
	}
}

static void add_command_line(struct perf_header *header, struct cursor *bytes)
{
	struct buffer line = { 0 };

	for (u32 count = cursor_u32(bytes); count && !bytes->overrun; count--) {
		struct cursor word = take_string(bytes);

		if (line.size)
			buffer_add_char(&line, ' ');
		buffer_add(&line, word.next, strnlen((const char *)word.next, cursor_left(&word)));
	}
	replace_text(&header->command_line, cursor_over(buffer_text(&line), line.size));
	buffer_free(&line);
}

bool perf_header_add_feature(struct perf_header *header, u64 feature, struct cursor bytes)
{
	switch (feature) {
	case FEATURE_TRACING_DATA:
		return add_tracing_data(header, bytes);
	case FEATURE_BUILD_ID:
		return add_build_ids(header, bytes);
	case FEATURE_HOSTNAME:
		replace_text(&header->host, take_string(&bytes));
		break;
	case FEATURE_OS_RELEASE:
		replace_text(&header->kernel, take_string(&bytes));
		break;
	case FEATURE_ARCHITECTURE: {
		struct cursor name = take_string(&bytes);

		header->arch = arch_of_uname(cursor_text(&name));
		break;
	}
	case FEATURE_COMMAND_LINE:
		add_command_line(header, &bytes);
		break;
	case FEATURE_EVENT_DESCRIPTIONS:
		add_names(header, &bytes);
		break;
	case FEATURE_FOLDER:
		header->is_folder = true;
		break;
	case FEATURE_CLOCK_DATA: {
		cursor_u64(&bytes); /* a version, and the clock's id */

		u64 wall_time = cursor_u64(&bytes);

		header->realtime_offset = (s64)(wall_time - cursor_u64(&bytes));
		break;
	}
	}
	return !bytes.overrun;
}

static bool add_piped_event(struct perf_header *header, struct cursor body)
{
	struct cursor peek = body;

	cursor_u32(&peek);

	struct cursor attributes = cursor_part(&body, cursor_u32(&peek) ?: PERF_ATTR_SIZE_VER0);

	return perf_header_add_event(header, attributes, body);
}

static bool update_event(struct perf_header *header, struct cursor body)
{
	u64 subject = cursor_u64(&body);
	const struct perf_counter *counter = hash_map_find(&header->counters, cursor_u64(&body));

	if (counter && subject == UPDATE_OF_NAME)
		replace_text(&counter->event->name, body);
	return !body.overrun;
}

static bool add_id_index(struct perf_header *header, struct cursor body)
{
	for (u64 count = cursor_u64(&body); count && !body.overrun; count--) {
		struct perf_counter *counter = hash_map_find(&header->counters, cursor_u64(&body));

		cursor_take(&body, 2, sizeof(u64)); /* its buffer and its CPU */

		u32 tid = cursor_u64(&body);

		if (counter)
			counter->is_of_cpu = tid == UINT32_MAX;
	}
	return !body.overrun;
}

bool perf_header_add_record(struct perf_header *header, struct perf_record record)
{
	switch (record.header.type) {
	case TOOL_ATTRIBUTES:
		return add_piped_event(header, record.body);
	case TOOL_BUILD_ID:
		return add_build_id(header, record);
	case TOOL_ID_INDEX:
		return add_id_index(header, record.body);
	case TOOL_EVENT_UPDATE:
		return update_event(header, record.body);
	case TOOL_FEATURE: {
		u64 feature = cursor_u64(&record.body);

		return perf_header_add_feature(header, feature, record.body);
	}
	default:
		return true;
	}
}

struct build_id perf_header_build_id(const struct perf_header *header, const char *path)
{
	struct build_id found = { 0 };

	for (size_t i = 0; i < header->build_id_count; i++) {
		const struct named_build_id *named = &header->build_ids[i];

		if (strcmp(named->path, path) != 0)
			continue;
		if (found.size && memcmp(&found, &named->id, sizeof(found)) != 0)
			return (struct build_id){ 0 };
		found = named->id;
	}
	return found;
}

void perf_header_free(struct perf_header *header)
{
	for (size_t i = 0; i < header->event_count; i++) {
		struct perf_event *event = header->events[i];

		if (event->point)
			point_free(event->point);
		free(event->name);
		free(event->system);
		free(event->format);
		free(event);
	}
	for (size_t i = 0; i < header->build_id_count; i++)
		free(header->build_ids[i].path);
	hash_map_free_with(&header->counters, free);
	buffer_free(&header->kernel_strings);
	free(header->events);
	free(header->build_ids);
	free(header->host);
	free(header->kernel);
	free(header->command_line);
}
