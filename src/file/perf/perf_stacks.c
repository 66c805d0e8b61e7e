#include "file/perf/perf_stacks.h"

#include <stdlib.h>
#include <sys/param.h>
#include <xxhash.h>

#include "base/memory.h"
#include "file/perf/perf_files.h"
#include "file/perf/perf_jit.h"

#define PERF_FRAME_LIMIT 127

struct known_object {
	struct object *object;
	struct build_id id;
	const struct input_file *file;
	bool is_superseded;
};

static struct kernel_symbols *read_kernel_symbols(void *context, u64 *shift)
{
	const struct perf_stacks *stacks = context;
	struct kernel_symbols *symbols = find_kernel_symbols(stacks->header, stacks->file);
	const struct kernel_symbol *anchor =
		stacks->kernel_anchor ? kernel_symbols_named(symbols, stacks->kernel_anchor) : NULL;

	if (anchor && stacks->kernel_anchor_address)
		*shift = anchor->address - stacks->kernel_anchor_address;
	return symbols;
}

void perf_stacks_init(struct perf_stacks *stacks, const struct perf_header *header,
		      const struct input_file *file)
{
	*stacks = (struct perf_stacks){ header, file };
	stacks->backtraces.frames.options = (struct frame_options){
		.lines = file->perf.lines,
		.from_perf = true,
		.read_kernel_symbols = read_kernel_symbols,
		.context = stacks,
		.warn = file->warn,
	};
}

void perf_stacks_free(struct perf_stacks *stacks)
{
	processes_free(&stacks->processes);
	backtraces_free(&stacks->backtraces);
	HASH_MAP_FOR_EACH (struct known_object, known, &stacks->objects)
		object_free(known->object);
	hash_map_free_with(&stacks->objects, free);
	free(stacks->kernel_anchor);
}

static struct binary *open_object(struct object *object)
{
	const struct known_object *known = object->context;

	return find_binary(object->path, &known->id, known->file);
}

/* A key without a build id fits the latest object with its path. */
static bool is_object(const void *value, const void *key)
{
	const struct known_object *known = value;
	const struct named_build_id *wanted = key;

	return !strcmp(known->object->path, wanted->path) &&
	       (wanted->id.size ? !memcmp(&wanted->id, &known->id, sizeof(known->id))
				: !known->is_superseded);
}

static struct object *object_named(struct perf_stacks *stacks, const char *path, struct build_id id)
{
	u64 hash = XXH3_64bits(path, strlen(path));
	struct known_object *known = hash_map_search(&stacks->objects, hash, is_object,
						     &(struct named_build_id){ (char *)path, id });

	if (*path != '/' && strcmp(path, VDSO_NAME) != 0)
		return NULL;
	if (!strncmp(path, "//anon", strlen("//anon")) ||
	    !strncmp(path, "/dev/zero", strlen("/dev/zero")) ||
	    !strncmp(path, "/anon_hugepage", strlen("/anon_hugepage")))
		return NULL;
	if (known)
		return known->object;
	if ((known = hash_map_search(&stacks->objects, hash, is_object,
				     &(struct named_build_id){ (char *)path })))
		known->is_superseded = true;
	known = allocate(1, sizeof(*known));
	*known = (struct known_object){ object_new(path, NULL, -1),
					id.size ? id : perf_header_build_id(stacks->header, path),
					stacks->file };
	known->object->open = open_object;
	known->object->context = known;
	hash_map_add(&stacks->objects, hash, known);
	return known->object;
}

/* In place of the device and the inode, it may have a build id. */
static struct build_id take_file_identity(struct perf_record *record)
{
	struct cursor identity = cursor_part(&record->body, sizeof(u32) + BUILD_ID_LIMIT);
	struct build_id id = { 0 };

	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID && cursor_left(&identity)) {
		id.size = MIN(*identity.next, BUILD_ID_LIMIT);
		memcpy(id.bytes, identity.next + sizeof(u32), id.size);
	}
	cursor_u64(&record->body); /* protection and flags */
	return id;
}

bool perf_stacks_map(struct perf_stacks *stacks, struct perf_record record)
{
	struct cursor *body = &record.body;
	u32 pid = cursor_u64(body), mode = record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	u64 start = cursor_u64(body), size = cursor_u64(body), offset = cursor_u64(body);
	struct build_id id = record.header.type == PERF_RECORD_MMAP2 ? take_file_identity(&record)
								     : (struct build_id){ 0 };
	const char *path = cursor_text(body);

	if (body->overrun)
		return false;
	if (mode == PERF_RECORD_MISC_KERNEL && !strncmp(path, KERNEL_NAME, strlen(KERNEL_NAME))) {
		free(stacks->kernel_anchor);
		stacks->kernel_anchor = copy_string(path + strlen(KERNEL_NAME));
		stacks->kernel_anchor_address = offset;
	} else if (mode == PERF_RECORD_MISC_USER &&
		   !(record.header.misc & PERF_RECORD_MISC_MMAP_DATA)) {
		process_map(processes_get(&stacks->processes, pid), start, start + size,
			    strcmp(path, VDSO_NAME) != 0 ? offset : 0,
			    object_named(stacks, path, id));
	}
	return true;
}

void perf_stacks_note_start(struct perf_stacks *stacks, u32 pid, u64 time)
{
	struct jit_writer *writer = &processes_get(&stacks->processes, pid)->jit_writer;

	if (!writer->earliest_start)
		*writer = perf_jit_writer(stacks->header, stacks->file, time);
}

static void load_registers(const struct arch *arch, const struct perf_event *event,
			   const struct perf_sample *sample, struct user_registers *registers)
{
	struct cursor recorded = sample->registers;
	u64 values[64] = { 0 };

	for (u64 left = event->attributes.sample_regs_user; left; left &= left - 1)
		values[__builtin_ctzll(left)] = cursor_u64(&recorded);
	arch->take_perf_registers(values, sample->registers_abi == PERF_SAMPLE_REGS_ABI_32,
				  registers);
}

/* A word that no address could be says whose frames follow. */
static void split_chain(const struct perf_event *event, const struct perf_sample *sample,
			struct raw_stack *raw, struct user_registers *registers)
{
	const u64 *next = sample->chain, *end = next + sample->chain_count;
	u64 context = PERF_CONTEXT_USER;

	while (next < end) {
		const u64 *first = next;

		while (next < end && *next < PERF_CONTEXT_MAX)
			next++;
		if (context == PERF_CONTEXT_KERNEL) {
			raw->kernel_chain = first;
			raw->kernel_count = next - first;
		} else if (context == PERF_CONTEXT_USER && next > first) {
			registers->ip = *first;
			raw->registers = registers;
			raw->user_chain = first + 1;
			raw->user_count = next - first - 1;
		}
		if (next < end)
			context = *next++;
	}
	raw->chain_is_full = raw->kernel_count + raw->user_count + 1 >=
			     (size_t)(event->attributes.sample_max_stack ?: PERF_FRAME_LIMIT);
}

u32 perf_stacks_add(struct perf_stacks *stacks, const struct perf_event *event,
		    const struct perf_sample *sample, u16 misc, struct buffer *batch)
{
	struct user_registers registers = { .ip = sample->ip };
	struct raw_stack raw = { 0 };
	struct stack_chunk chunk;

	if (!(event->attributes.sample_type & PERF_SAMPLE_CALLCHAIN)) {
		if ((misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
			raw = (struct raw_stack){ &sample->ip, 1 };
		else
			raw.registers = &registers;
		raw.place_only = true;
	} else {
		split_chain(event, sample, &raw, &registers);
	}
	if (!raw.registers && !raw.place_only && sample->registers_abi &&
	    cursor_left(&sample->stack) && stacks->header->arch) {
		load_registers(stacks->header->arch, event, sample, &registers);
		chunk = (struct stack_chunk){ registers.sp, cursor_left(&sample->stack),
					      sample->stack.next };
		raw.registers = &registers;
		raw.chunks = &chunk;
		raw.chunk_count = 1;
	}
	stacks->backtraces.frames.options.at_calls = raw.chunk_count;
	stacks->backtraces.frames.options.inlined =
		raw.chunk_count && !stacks->file->perf.no_inlined;

	struct process *process = processes_get(&stacks->processes, sample->pid);

	if (!process->jit_writer.owner_is_guessed)
		perf_stacks_note_start(stacks, sample->pid, 0);
	return backtraces_add(&stacks->backtraces, process, &raw, batch);
}
