#include "capture/bpf/types.h"

#include <bpf/btf.h>
#include <linux/bpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include "abi/ring.h"
#include "base/hash_map.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "base/text.h"
#include "capture/process/own_tasks.h"

#define TRACEPOINT_PREFIX "btf_trace_"

struct excerpt {
	const struct btf *kernel;
	struct btf *copy;
	u32 *new_ids; /* by the kernel's id; 0 until copied */
};

const char *kernel_types_open(struct kernel_types *types)
{
	*types = (struct kernel_types){ memfd_create("kernel types", MFD_CLOEXEC) };
	snprintf(types->path, sizeof(types->path), "/proc/self/fd/%d", types->fd);
	if (access(types->path, R_OK))
		kernel_types_close(types);
	return types->fd < 0 ? NULL : types->path;
}

void kernel_types_close(struct kernel_types *types)
{
	release_fd(&types->fd);
	types->fd = -1;
	free(types->tracepoints);
	types->tracepoints = NULL;
	types->kernel = NULL;
}

static struct btf_type *copied_type(const struct excerpt *excerpt, u32 id)
{
	return (struct btf_type *)btf__type_by_id(excerpt->copy, id);
}

/* Copies a type and all that it holds by value. Pointers become void pointers. */
static u32 copy_type(struct excerpt *excerpt, u32 id)
{
	if (!id || id >= btf__type_cnt(excerpt->kernel))
		return 0;
	if (excerpt->new_ids[id])
		return excerpt->new_ids[id];

	const struct btf_type *type = btf__type_by_id(excerpt->kernel, id);
	int added = btf__add_type(excerpt->copy, excerpt->kernel, type);

	if (added < 0)
		return 0;
	excerpt->new_ids[id] = added;

	/* Each copy may move the types, so the place for an id is looked up after it. */
	if (btf_is_composite(type)) {
		for (int i = 0; i < btf_vlen(type); i++) {
			u32 member = copy_type(excerpt, btf_members(type)[i].type);

			btf_members(copied_type(excerpt, added))[i].type = member;
		}
	} else if (btf_is_array(type)) {
		struct btf_array array = *btf_array(type);

		array.type = copy_type(excerpt, array.type);
		array.index_type = copy_type(excerpt, array.index_type);
		*btf_array(copied_type(excerpt, added)) = array;
	} else if (btf_is_ptr(type) || btf_is_mod(type) || btf_is_typedef(type)) {
		u32 inner = btf_is_ptr(type) ? 0 : copy_type(excerpt, type->type);

		copied_type(excerpt, added)->type = inner;
	}
	return added;
}

/* To libbpf, NAME___ANYTHING is another view of NAME. */
static u64 hash_of(const char *name)
{
	const char *suffix = strstr(name, "___");

	return XXH3_64bits(name, suffix ? (size_t)(suffix - name) : strlen(name));
}

static const char *name_of(const struct btf *btf, const struct btf_type *type)
{
	return btf__name_by_offset(btf, type->name_off) ?: "";
}

static void note_function(struct kernel_types *types, const char *name, u32 id)
{
	static const char *const names[KERNEL_FUNCTION_COUNT] = {
		"bpf_preempt_disable", "bpf_preempt_enable", "bpf_rdonly_cast", "bpf_task_from_pid",
		"bpf_task_release"
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(name, names[i]))
			types->functions[i] = id;
	}
	if (!strcmp(name, "bpf_iter_task"))
		types->task_iterator = id;
}

/* Takes all that is needed in one pass. A collision of hashes only copies a struct too many. */
static void scan(struct kernel_types *types, struct excerpt *excerpt, const struct btf *wanted)
{
	struct hash_map names = { 0 };

	for (u32 id = 1; id < btf__type_cnt(wanted); id++) {
		const struct btf_type *type = btf__type_by_id(wanted, id);

		if (btf_is_composite(type) && type->name_off)
			hash_map_put(&names, hash_of(name_of(wanted, type)), excerpt);
	}
	for (u32 id = 1, count = btf__type_cnt(types->kernel); id < count; id++) {
		const struct btf_type *type = btf__type_by_id(types->kernel, id);

		if (!type->name_off)
			continue;

		const char *name = name_of(types->kernel, type);

		if (btf_is_composite(type) && hash_map_find(&names, hash_of(name)))
			copy_type(excerpt, id);
		else if (btf_is_typedef(type) && starts_with(name, TRACEPOINT_PREFIX))
			APPEND(types->tracepoints, types->tracepoint_count, id);
		else if (btf_is_func(type) && *name == 'b')
			note_function(types, name, id);
	}
	hash_map_free(&names);
}

bool kernel_types_fill(struct kernel_types *types, struct btf_reader *reader,
		       const struct btf *wanted, struct error *error)
{
	const struct btf *kernel = types->kernel = btf_reader_await(reader, error);

	if (!kernel)
		return false;

	struct excerpt excerpt = { kernel, btf__new_empty(),
				   allocate(btf__type_cnt(kernel), sizeof(u32)) };
	const void *bytes = NULL;
	u32 size = 0;

	if (excerpt.copy) {
		scan(types, &excerpt, wanted);
		bytes = btf__raw_data(excerpt.copy, &size);
	}

	bool ok = (bytes && (types->fd < 0 || write(types->fd, bytes, size) == (ssize_t)size)) ||
		  lacks_resources(error, "prepare the kernel's types");

	free(excerpt.new_ids);
	btf__free(excerpt.copy);
	return ok;
}

/* A function that the kernel lacks gets the id 0, which the verifier accepts in dead code. */
void kernel_types_bind(const struct kernel_types *types, struct bpf_insn *code, size_t size,
		       bool is_sleepable)
{
	for (struct bpf_insn *insn = code; insn < code + size; insn++) {
		if (insn->code == (BPF_ALU | BPF_MOV | BPF_K) && insn->imm == IS_SLEEPABLE)
			insn->imm = is_sleepable;
		if (insn->code != (BPF_JMP | BPF_CALL) || insn->src_reg ||
		    insn->imm < CALL_PREEMPT_DISABLE || insn->imm > CALL_TASK_RELEASE)
			continue;
		insn->src_reg = BPF_PSEUDO_KFUNC_CALL;
		insn->imm = (int)types->functions[KERNEL_FUNCTION(insn->imm)];
	}
}

u32 kernel_types_tracepoint(const struct kernel_types *types, const char *name)
{
	for (size_t i = 0; i < types->tracepoint_count; i++) {
		u32 id = types->tracepoints[i];
		const char *full = name_of(types->kernel, btf__type_by_id(types->kernel, id));

		if (!strcmp(full + strlen(TRACEPOINT_PREFIX), name))
			return id;
	}
	return 0;
}

int kernel_types_tracepoint_arguments(const struct kernel_types *types, const char *name)
{
	u32 id = kernel_types_tracepoint(types, name);
	const struct btf_type *type = id ? btf__type_by_id(types->kernel, id) : NULL;

	while (type && (btf_is_typedef(type) || btf_is_ptr(type)))
		type = btf__type_by_id(types->kernel, type->type);
	/* The first is the tracepoint's own data. */
	return type ? btf_vlen(type) - 1 : 0;
}
