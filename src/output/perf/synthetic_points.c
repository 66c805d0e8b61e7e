#include "output/perf/synthetic_points.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "base/text.h"
#include "event/tracepoint.h"

#define COMMON_SIZE 8
#define COMMON_PID_OFFSET 4
#define TEXT_LIMIT 16384

#define WAKEUP_FIELDS "char comm[16], int pid, int prio, int target_cpu"
#define WAKEUP_PRINT \
	"\"comm=%s pid=%d prio=%d target_cpu=%03d\", REC->comm, REC->pid, REC->prio, REC->target_cpu"

struct synthetic_text {
	const char *system;
	const char *name;
	const char *fields;
	const char *print; /* NULL for spoor's own, which are printed as probes are */
};

/* A print format leaves out the fields that spoor does not record. */
static const struct synthetic_text texts[SYNTHETIC_COUNT] = {
	[SYNTHETIC_CALL_ENTRY] = { "raw_syscalls", "sys_enter", "long id, unsigned long args[6]",
				   "\"NR %ld (%lx, %lx, %lx, %lx, %lx, %lx)\", REC->id, REC->args[0], "
				   "REC->args[1], REC->args[2], REC->args[3], REC->args[4], REC->args[5]" },
	[SYNTHETIC_CALL_EXIT] = { "raw_syscalls", "sys_exit", "long id, long ret",
				  "\"NR %ld = %ld\", REC->id, REC->ret" },
	[SYNTHETIC_SWITCH] = { "sched", "sched_switch",
			       "char prev_comm[16], int prev_pid, int prev_prio, long prev_state, "
			       "char next_comm[16], int next_pid, int next_prio",
			       "\"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s ==> next_comm=%s next_pid=%d "
			       "next_prio=%d\", REC->prev_comm, REC->prev_pid, REC->prev_prio, REC->prev_state ? "
			       "__print_flags(REC->prev_state, \"|\", { 1, \"S\" }, { 2, \"D\" }, { 4, \"T\" }) : \"R\", "
			       "REC->next_comm, REC->next_pid, REC->next_prio" },
	[SYNTHETIC_WAKING] = { "sched", "sched_waking", WAKEUP_FIELDS, WAKEUP_PRINT },
	[SYNTHETIC_WAKEUP] = { "sched", "sched_wakeup", WAKEUP_FIELDS, WAKEUP_PRINT },
	[SYNTHETIC_FORK] = { "sched", "sched_process_fork",
			     "char parent_comm[16], int parent_pid, char child_comm[16], int child_pid",
			     "\"comm=%s pid=%d child_comm=%s child_pid=%d\", REC->parent_comm, REC->parent_pid, "
			     "REC->child_comm, REC->child_pid" },
	[SYNTHETIC_EXEC] = { "sched", "sched_process_exec",
			     "__data_loc char[] filename, int pid, int old_pid",
			     "\"filename=%s pid=%d old_pid=%d\", __get_str(filename), REC->pid, REC->old_pid" },
	[SYNTHETIC_EXIT] = { "sched", "sched_process_exit", "char comm[16], int pid, int prio",
			     "\"comm=%s pid=%d\", REC->comm, REC->pid" },
	[SYNTHETIC_SIGNAL] = { "signal", "signal_deliver",
			       "int sig, int errno, int code, unsigned long sa_handler, unsigned long sa_flags",
			       "\"sig=%d errno=%d code=%d\", REC->sig, REC->errno, REC->code" },
	[SYNTHETIC_MINOR_FAULT] = { "", "minor-faults", "" },
	[SYNTHETIC_MAJOR_FAULT] = { "", "major-faults", "" },
	[SYNTHETIC_SWITCH_IN] = { "spoor", "switch_in", "" },
	[SYNTHETIC_OPERATION] = { "spoor", "uring",
				  "string name, long ret, long duration, unsigned long user_data" },
	[SYNTHETIC_MARK] = { "spoor", "mark", "string message" },
	[SYNTHETIC_COUNTER] = { "spoor", "counter", "string name, double value" },
	[SYNTHETIC_SPAN_BEGIN] = { "spoor", "span_begin", "string name" },
	[SYNTHETIC_SPAN] = { "spoor", "span", "string name, long duration" },
	[SYNTHETIC_LOSS] = { "spoor", "lost", "long count" },
};

static const struct kernel_call {
	const char *call;
	const char *name;
	const char *fields;
} kernel_calls[] = {
#include "output/perf/call_fields.inc"
};

static const struct kernel_call arm64_clone = {
	"clone", "clone",
	"unsigned long clone_flags, unsigned long newsp, int *parent_tidptr, unsigned long tls, "
	"int *child_tidptr"
};

struct declaration {
	char text[96];
	const char *name;
};

static bool next_declaration(const char **list, struct declaration *declaration)
{
	size_t size = strcspn(*list, ",");

	if (!size)
		return false;
	*declaration = (struct declaration){ 0 };
	memcpy(declaration->text, *list, MIN(size, sizeof(declaration->text) - 1));
	declaration->name = strrchr(declaration->text, ' ') + 1;
	declaration->name += strspn(declaration->name, "*");
	*list += size + strspn(*list + size, ", ");
	return true;
}

static u32 size_of(const struct declaration *declaration)
{
	const char *text = declaration->text, *length = strchr(declaration->name, '[');
	u32 size = starts_with(text, "char ")					   ? 1
		   : starts_with(text, "int ") || starts_with(text, "__data_loc ") ? 4
										   : 8;

	return length ? size * strtoul(length + 1, NULL, 10) : size;
}

/* In the kernel's events for calls, every argument has a whole register. */
static struct point *tracepoint_of(const struct synthetic_text *text, bool is_call_entry)
{
	SCOPED_BUFFER struct buffer format = { 0 };
	struct declaration field;
	u32 offset = COMMON_SIZE;

	buffer_printf(&format,
		      "name: %s\nID: 0\nformat:\n"
		      "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		      "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
		      "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
		      "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n",
		      text->name);
	for (const char *list = text->fields; next_declaration(&list, &field);) {
		bool is_register = is_call_entry && offset > COMMON_SIZE;
		bool is_signed =
			starts_with(field.text, "int ") || starts_with(field.text, "long ");
		u32 size = is_register ? sizeof(u64) : size_of(&field);

		offset = roundup(offset, MIN(size, sizeof(u64)));
		buffer_printf(&format, "\tfield:%s;\toffset:%u;\tsize:%u;\tsigned:%d;\n",
			      field.text, offset, size, is_signed && !is_register);
		offset += size;
	}
	buffer_printf(&format, "\nprint fmt: %s\n", text->print);

	return tracepoint_new(text->system, buffer_text(&format), format.size);
}

struct point *synthetic_point_new(enum synthetic_kind kind)
{
	const struct synthetic_text *text = &texts[kind];
	struct declaration field;

	if (text->print)
		return tracepoint_of(text, false);

	struct point *point =
		point_new(*text->system ? POINT_TRACEPOINT : POINT_CLOCK, text->system, text->name);

	for (const char *list = text->fields; next_declaration(&list, &field);) {
		enum value_kind type = starts_with(field.text, "string ")   ? VALUE_STRING
				       : starts_with(field.text, "double ") ? VALUE_FLOAT
									    : VALUE_INTEGER;
		u32 flags = starts_with(field.text, "long ") ? VALUE_SIGNED : 0;

		point_add_field(point, field.name,
				point_add_scalar(point, type, sizeof(u64), flags));
	}
	return point;
}

static char *print_format_of(const struct kernel_call *call)
{
	SCOPED_BUFFER struct buffer words = { 0 };
	SCOPED_BUFFER struct buffer values = { 0 };
	struct declaration field;

	for (const char *list = call->fields; next_declaration(&list, &field);) {
		buffer_printf(&words, "%s%s: 0x%%08lx", words.size ? ", " : "", field.name);
		buffer_printf(&values, ", REC->%s", field.name);
	}

	return format_string("\"%s\"%s", buffer_text(&words), buffer_text(&values));
}

static int compare_calls(const void *name, const void *call)
{
	return strcmp(name, ((const struct kernel_call *)call)->call);
}

static const struct kernel_call *kernel_call_of(const char *name)
{
	return bsearch(name, kernel_calls, ARRAY_SIZE(kernel_calls), sizeof(*kernel_calls),
		       compare_calls);
}

const char *kernel_call_name(const char *call_name)
{
	const struct kernel_call *call = kernel_call_of(call_name);

	return call ? call->name : NULL;
}

struct point *call_synthetic_point_new(const char *call_name, u32 abi, bool at_exit)
{
	const struct kernel_call *call = kernel_call_of(call_name);

	if (!call)
		return NULL;
	if (abi == ABI_ARM64 && !strcmp(call_name, arm64_clone.call))
		call = &arm64_clone;

	SCOPED_MEMORY char *name =
		format_string("sys_%s_%s", at_exit ? "exit" : "enter", call->name);
	SCOPED_MEMORY char *fields =
		format_string("int __syscall_nr, %s", at_exit ? "long ret" : call->fields);
	SCOPED_MEMORY char *print =
		at_exit ? format_string("\"0x%%lx\", REC->ret") : print_format_of(call);

	return tracepoint_of(&(struct synthetic_text){ "syscalls", name, fields, print }, !at_exit);
}

/* Text of any length goes after the fields. */
static void put_text(struct buffer *data, const struct point_field *field,
		     const struct field_content *content)
{
	struct string_slot slot = { data->size, MIN(content->size, TEXT_LIMIT), VALUE_WHOLE };
	u32 location = slot.offset | (slot.size + 1U) << 16;

	buffer_add(data, content->bytes ?: "", slot.size);
	buffer_add_char(data, '\0');
	if (field->place == PLACE_DATA_LOC)
		memcpy(data->bytes + field->offset, &location, sizeof(location));
	else
		memcpy(data->bytes + field->offset, &slot, sizeof(slot));
}

u32 synthetic_fill(const struct point *point, u32 tid, const struct field_content *contents,
		   struct buffer *data)
{
	u32 unknown = 0;

	data->size = 0;
	buffer_repeat(data, 0, MAX(point->fixed_size, COMMON_SIZE));
	if (*point->format)
		memcpy(data->bytes + COMMON_PID_OFFSET, &tid, sizeof(tid));
	for (size_t i = 0; i < point->field_count; i++) {
		const struct point_field *field = &point->fields[i];
		const struct field_content *content = &contents[i];
		char *place = data->bytes + field->offset;
		u32 size = field->type->size;

		if (field->place == PLACE_CAPTURED)
			place[size] = content->unknown ? VALUE_UNREADABLE : VALUE_WHOLE;
		unknown |= (u32)content->unknown << i;
		if (field->place == PLACE_DATA_LOC || field->type->kind == VALUE_STRING)
			put_text(data, field, content);
		else if (content->bytes)
			memcpy(place, content->bytes, MIN(size, content->size));
		else if (size >= sizeof(u64))
			memcpy(place, &content->number, sizeof(u64));
		else
			memcpy(place, &content->number, sizeof(u32));
	}
	return unknown;
}
