#include "file/perf/perf_stacks.h"

#include <stdlib.h>
#include <sys/param.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/text.h"
#include "file/perf/perf_files.h"
#include "file/perf/perf_jit.h"

#define PERF_FRAME_LIMIT 127

/* No process has this id, so the addresses of a virtual machine are not taken for its host's. */
#define GUEST_PID (UINT32_MAX - 1)

/* perf's name for the vdso of a 32-bit process. */
#define VDSO_32_NAME "[vdso32]"

struct known_object {
	struct object *object;
	struct recorded_file recorded;
	bool is_32_bit_vdso;
	const struct perf_stacks *stacks;
	bool is_superseded;
};

static struct kernel_symbol kernel_symbol_for(void *context, u64 address)
{
	return perf_kernel_symbol_at(context, address);
}

void perf_stacks_init(struct perf_stacks *stacks, const struct perf_header *header,
		      const struct input_file *file)
{
	*stacks = (struct perf_stacks){ header, file, .kernel = { header, file } };
	stacks->backtraces.frames.options = (struct frame_options){
		.lines = file->perf.lines,
		.from_perf = true,
		.kernel_symbol_at = kernel_symbol_for,
		.context = &stacks->kernel,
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
	hash_map_free(&stacks->judged_maps);
	perf_kernel_free(&stacks->kernel);
}

static struct binary *open_object(struct object *object)
{
	const struct known_object *known = object->context;
	const struct perf_stacks *stacks = known->stacks;

	if (*object->path == '/')
		return find_binary(object->path, &known->recorded, stacks->header, stacks->file);
	return find_vdso(&known->recorded.id,
			 !known->is_32_bit_vdso && perf_kernel_is_running(&stacks->kernel),
			 stacks->file);
}

/* A key that has neither a build id nor an inode fits the latest object with its path. */
static bool is_object(const void *value, const void *key)
{
	const struct known_object *known = value, *wanted = key;
	const struct recorded_file *has = &known->recorded, *needs = &wanted->recorded;

	if (strcmp(has->path, needs->path) != 0 || known->is_32_bit_vdso != wanted->is_32_bit_vdso)
		return false;
	return needs->id.size ? !memcmp(&needs->id, &has->id, sizeof(has->id))
	       : needs->inode ? needs->inode == has->inode
			      : !known->is_superseded;
}

static bool is_file(const char *path)
{
	return *path == '/' && !starts_with(path, "//anon") && !starts_with(path, "/dev/zero") &&
	       !starts_with(path, "/anon_hugepage");
}

static struct object *object_of(struct perf_stacks *stacks, const struct perf_mapping *mapping)
{
	const char *path = mapping->path;
	bool is_vdso = !strcmp(path, VDSO_NAME);
	struct known_object wanted = { NULL,
				       { path, mapping->id, mapping->inode },
				       is_vdso && mapping->start <= UINT32_MAX,
				       stacks };
	u64 hash = XXH3_64bits(path, strlen(path));
	struct known_object *known = hash_map_search(&stacks->objects, hash, is_object, &wanted);

	if (known || (!is_vdso && !is_file(path)))
		return known ? known->object : NULL;
	if ((known = hash_map_search(
		     &stacks->objects, hash, is_object,
		     &(struct known_object){ NULL, { path }, wanted.is_32_bit_vdso })))
		known->is_superseded = true;
	if (!mapping->id.size)
		wanted.recorded.id = perf_header_build_id(
			stacks->header, wanted.is_32_bit_vdso ? VDSO_32_NAME : path);
	known = allocate(1, sizeof(*known));
	*known = wanted;
	known->object = object_new(path, NULL, -1);
	known->object->open = open_object;
	known->object->context = known;
	known->recorded.path = known->object->path;
	hash_map_add(&stacks->objects, hash, known);
	return known->object;
}

/* In place of the device and the inode, it may have a build id. */
static void take_file_identity(struct perf_record *record, struct perf_mapping *mapping)
{
	struct cursor identity = cursor_part(&record->body, sizeof(u32) + BUILD_ID_LIMIT);

	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID && cursor_left(&identity)) {
		mapping->id.size = MIN(*identity.next, BUILD_ID_LIMIT);
		memcpy(mapping->id.bytes, identity.next + sizeof(u32), mapping->id.size);
	} else {
		cursor_u64(&identity); /* the device, which stat() may number otherwise */
		mapping->inode = cursor_u64(&identity);
	}
	cursor_u64(&record->body); /* protection and flags */
}

bool perf_stacks_map(struct perf_stacks *stacks, struct perf_record record)
{
	struct cursor *body = &record.body;
	u32 pid = cursor_u64(body), mode = record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	u64 start = cursor_u64(body), size = cursor_u64(body);
	struct perf_mapping mapping = { start, size, cursor_u64(body) };

	if (record.header.type == PERF_RECORD_MMAP2)
		take_file_identity(&record, &mapping);
	mapping.path = cursor_text(body);
	if (body->overrun)
		return false;
	if (mode == PERF_RECORD_MISC_KERNEL)
		perf_kernel_map(&stacks->kernel, &mapping);
	else if (mode == PERF_RECORD_MISC_USER &&
		 !(record.header.misc & PERF_RECORD_MISC_MMAP_DATA))
		process_map(processes_get(&stacks->processes, pid), start, start + size,
			    strcmp(mapping.path, VDSO_NAME) != 0 ? mapping.offset : 0,
			    object_of(stacks, &mapping));
	return true;
}

/* It may take the addresses of another, whose frames are known already. */
bool perf_stacks_add_symbol(struct perf_stacks *stacks, struct perf_record record)
{
	hash_map_free_with(&stacks->backtraces.frames.kernel_frames, free);
	return perf_kernel_add_symbol(&stacks->kernel, record.body);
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

static void set_user_chain(const u64 *first, size_t count, struct raw_stack *raw,
			   struct user_registers *registers)
{
	registers->ip = *first;
	raw->registers = registers;
	raw->user_chain = first + 1;
	raw->user_count = count - 1;
}

/* A word that no address could be says whose frames follow. */
static void split_chain(const struct perf_event *event, const struct perf_sample *sample,
			struct raw_stack *raw, struct user_registers *registers)
{
	const u64 *next = sample->chain, *end = next + sample->chain_count;
	u64 context = PERF_CONTEXT_USER;

	while (next < end && context != CONTEXT_USER_DEFERRED) {
		const u64 *first = next;

		while (next < end && *next < PERF_CONTEXT_MAX)
			next++;
		if (context == PERF_CONTEXT_KERNEL) {
			raw->kernel_chain = first;
			raw->kernel_count = next - first;
		} else if (context == PERF_CONTEXT_USER && next > first) {
			set_user_chain(first, next - first, raw, registers);
		}
		if (next < end)
			context = *next++;
	}
	raw->chain_is_full = raw->kernel_count + raw->user_count + 1 >=
			     (size_t)(event->attributes.sample_max_stack ?: PERF_FRAME_LIMIT);
	if (sample->deferred_count)
		set_user_chain(sample->deferred_chain, sample->deferred_count, raw, registers);
	else
		raw->lacks_deferred = context == CONTEXT_USER_DEFERRED;
}

/* It may have been copied along, or be that of a process here with the same pid. */
static void doubt_foreign_map(struct perf_stacks *stacks, struct process *process)
{
	const char *path = process->jit_names ? jit_names_path(process->jit_names) : NULL;

	if (!path || hash_map_find(&stacks->judged_maps, process->pid))
		return;
	hash_map_put(&stacks->judged_maps, process->pid, stacks);
	if (!perf_is_from_this_host(stacks->header))
		input_warn(
			stacks->file,
			"%s is from another machine, so the names from %s are wrong unless that was copied from there; if not, remove it",
			stacks->file->name, path);
}

u32 perf_stacks_add(struct perf_stacks *stacks, const struct perf_event *event,
		    const struct perf_sample *sample, u16 misc, struct buffer *batch)
{
	struct user_registers registers = { .ip = sample->ip };
	struct raw_stack raw = { 0 };
	struct stack_chunk chunk;
	u32 mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool in_guest =
		mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
	u32 pid = in_guest ? GUEST_PID : sample->pid;

	if (!(event->attributes.sample_type & PERF_SAMPLE_CALLCHAIN) || in_guest) {
		if (mode == PERF_RECORD_MISC_KERNEL)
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

	struct process *process = processes_get(&stacks->processes, pid);

	if (!process->jit_writer.owner_is_guessed)
		perf_stacks_note_start(stacks, pid, 0);

	u32 id = backtraces_add(&stacks->backtraces, process, &raw, batch);

	doubt_foreign_map(stacks, process);
	return id;
}
