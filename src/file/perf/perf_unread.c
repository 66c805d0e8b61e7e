#include "file/perf/perf_unread.h"

#include "base/memory.h"
#include "file/perf/perf_sample.h"

#define TYPE_LIMIT 128

static const char *const record_names[TYPE_LIMIT] = {
	[PERF_RECORD_READ] = "counter readings",
	[PERF_RECORD_SWITCH] = "context switch records",
	[PERF_RECORD_SWITCH_CPU_WIDE] = "context switch records",
	[PERF_RECORD_THROTTLE] = "notes that the kernel throttled the sampling",
	[TOOL_AUXTRACE] = "a hardware trace",
	[TOOL_STAT] = "the counts of perf stat",
};

static const char *const field_names[] = {
	[11] = "branch stacks",
	[14] = "weights",
	[15] = "data sources",
	[17] = "transaction flags",
	[18] = "interrupt registers",
	[19] = "physical addresses",
	[20] = "hardware trace samples",
	[21] = "cgroups",
	[22] = "data page sizes",
	[23] = "code page sizes",
	[24] = "weights",
};

void perf_unread_note(struct perf_unread *unread, u32 record_type)
{
	if (record_type < TYPE_LIMIT)
		unread->record_types[record_type / 64] |= 1ULL << record_type % 64;
	else
		unread->has_other_types = true;
}

static void add_item(struct buffer *list, const char *item)
{
	if (!strstr(buffer_text(list), item))
		buffer_printf(list, "%s%s", list->size ? ", " : "", item);
}

/* Most of the known ones only serve perf's own book-keeping. */
static void list_records(const struct perf_unread *unread, struct buffer *list)
{
	for (u32 type = 0; type < TYPE_LIMIT; type++) {
		bool is_known = (type && type <= KERNEL_CALLCHAIN_DEFERRED) ||
				(type >= TOOL_ATTRIBUTES && type <= TOOL_BPF_METADATA);

		if (!(unread->record_types[type / 64] >> type % 64 & 1))
			continue;
		if (record_names[type])
			add_item(list, record_names[type]);
		else if (!is_known)
			buffer_printf(list, "%srecords of type %u", list->size ? ", " : "", type);
	}
	if (unread->has_other_types)
		add_item(list, "records of unknown types");
}

static void list_fields(const struct perf_header *header, const struct perf_event *event,
			struct buffer *list)
{
	u64 fields = event->attributes.sample_type;
	u64 unread = fields & ~(u64)SAMPLE_FIELDS_READ;

	/* perf asks for these with every DWARF stack. */
	if (fields & PERF_SAMPLE_STACK_USER)
		unread &= ~(u64)PERF_SAMPLE_DATA_SRC;
	for (size_t bit = 0; bit < 64; bit++) {
		if (unread >> bit & 1)
			add_item(list, bit < ARRAY_SIZE(field_names) && field_names[bit]
					       ? field_names[bit]
					       : "sample fields of unknown kinds");
	}
	if (fields & PERF_SAMPLE_REGS_USER && !(fields & PERF_SAMPLE_STACK_USER))
		add_item(list, "user registers");
	if (fields & PERF_SAMPLE_STACK_USER && !header->arch)
		add_item(list, "DWARF stacks of another architecture");
}

void perf_unread_warn(const struct perf_unread *unread, const struct perf_header *header,
		      const struct input_file *file)
{
	struct buffer list = { 0 };

	list_records(unread, &list);
	for (size_t i = 0; i < header->event_count; i++)
		list_fields(header, header->events[i], &list);
	if (list.size)
		input_warn(file, "%s also holds what spoor does not read: %s; use perf for that",
			   file->name, buffer_text(&list));
	buffer_free(&list);
}
