#include "capture/bpf/types.h"

#include <errno.h>
#include <linux/bpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "abi/ring.h"
#include "base/memory.h"

#define TRACEPOINT_PREFIX "btf_trace_"

struct excerpt {
	const struct btf *kernel;
	struct btf *copy;
	uint32_t *new_ids; /* by the kernel's id; 0 until copied */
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
	if (types->fd >= 0)
		close(types->fd);
	types->fd = -1;
	hash_map_free(&types->tracepoints);
	types->kernel = NULL;
}

static struct btf_type *copied_type(const struct excerpt *excerpt, uint32_t id)
{
	return (struct btf_type *)btf__type_by_id(excerpt->copy, id);
}

/* Copies a type and all that it holds by value. Pointers become void pointers. */
static uint32_t copy_type(struct excerpt *excerpt, uint32_t id)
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
			uint32_t member = copy_type(excerpt, btf_members(type)[i].type);

			btf_members(copied_type(excerpt, added))[i].type = member;
		}
	} else if (btf_is_array(type)) {
		struct btf_array array = *btf_array(type);

		array.type = copy_type(excerpt, array.type);
		array.index_type = copy_type(excerpt, array.index_type);
		*btf_array(copied_type(excerpt, added)) = array;
	} else if (btf_is_ptr(type) || btf_is_mod(type) || btf_is_typedef(type)) {
		uint32_t inner = btf_is_ptr(type) ? 0 : copy_type(excerpt, type->type);

		copied_type(excerpt, added)->type = inner;
	}
	return added;
}

/* To libbpf, NAME___ANYTHING is another view of NAME. */
static uint32_t hash_of(const char *name)
{
	uint32_t hash = 0;

	while (*name && !(name[0] == '_' && name[1] == '_' && name[2] == '_'))
		hash = hash * 33 + *name++;
	return hash;
}

static const char *name_of(const struct btf *btf, const struct btf_type *type)
{
	return btf__name_by_offset(btf, type->name_off) ?: "";
}

/* Takes all that is needed in one pass. A collision of hashes only copies a struct too many. */
static void scan(struct kernel_types *types, struct excerpt *excerpt, const struct btf *wanted)
{
	struct hash_map names = { 0 };

	for (uint32_t id = 1; id < btf__type_cnt(wanted); id++) {
		const struct btf_type *type = btf__type_by_id(wanted, id);

		if (btf_is_composite(type) && type->name_off)
			hash_map_put(&names, hash_of(name_of(wanted, type)), excerpt);
	}
	for (uint32_t id = 1, count = btf__type_cnt(types->kernel); id < count; id++) {
		const struct btf_type *type = btf__type_by_id(types->kernel, id);

		if (!type->name_off)
			continue;

		const char *name = name_of(types->kernel, type);

		if (btf_is_composite(type) && hash_map_find(&names, hash_of(name)))
			copy_type(excerpt, id);
		else if (btf_is_typedef(type) &&
			 !strncmp(name, TRACEPOINT_PREFIX, strlen(TRACEPOINT_PREFIX)))
			hash_map_put(&types->tracepoints, id, (void *)(uintptr_t)id);
		else if (btf_is_func(type) && *name == 'b' && !strcmp(name, "bpf_preempt_disable"))
			types->preempt_disable = id;
		else if (btf_is_func(type) && *name == 'b' && !strcmp(name, "bpf_preempt_enable"))
			types->preempt_enable = id;
		else if (btf_is_func(type) && *name == 'b' && !strcmp(name, "bpf_rdonly_cast"))
			types->read_only_cast = id;
		else if (btf_is_func(type) && *name == 'b' && !strcmp(name, "bpf_task_from_pid"))
			types->task_from_pid = id;
		else if (btf_is_func(type) && *name == 'b' && !strcmp(name, "bpf_task_release"))
			types->task_release = id;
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
				   allocate(btf__type_cnt(kernel), sizeof(uint32_t)) };
	const void *bytes = NULL;
	uint32_t size = 0;

	if (excerpt.copy) {
		scan(types, &excerpt, wanted);
		bytes = btf__raw_data(excerpt.copy, &size);
	}

	bool ok = (bytes && (types->fd < 0 || write(types->fd, bytes, size) == (ssize_t)size)) ||
		  FAIL(error, "cannot prepare the kernel's types: %s; raise the limit (ulimit)",
		       strerror(errno));

	free(excerpt.new_ids);
	btf__free(excerpt.copy);
	return ok;
}

/* A function that the kernel lacks gets the id 0, which the verifier accepts in dead code. */
void kernel_types_bind(const struct kernel_types *types, struct bpf_insn *code, size_t size,
		       bool is_sleepable)
{
	const uint32_t ids[] = { types->preempt_disable, types->preempt_enable,
				 types->read_only_cast, types->task_from_pid, types->task_release };

	for (struct bpf_insn *insn = code; insn < code + size; insn++) {
		if (insn->code == (BPF_ALU | BPF_MOV | BPF_K) && insn->imm == IS_SLEEPABLE)
			insn->imm = is_sleepable;
		if (insn->code != (BPF_JMP | BPF_CALL) || insn->src_reg ||
		    insn->imm < CALL_PREEMPT_DISABLE || insn->imm > CALL_TASK_RELEASE)
			continue;
		insn->src_reg = BPF_PSEUDO_KFUNC_CALL;
		insn->imm = (int)ids[insn->imm - CALL_PREEMPT_DISABLE];
	}
}

uint32_t kernel_types_tracepoint(const struct kernel_types *types, const char *name)
{
	size_t position = 0;

	for (uint32_t id; (id = (uintptr_t)hash_map_next(&types->tracepoints, &position));) {
		const char *full = name_of(types->kernel, btf__type_by_id(types->kernel, id));

		if (!strcmp(full + strlen(TRACEPOINT_PREFIX), name))
			return id;
	}
	return 0;
}

int kernel_types_tracepoint_arguments(const struct kernel_types *types, const char *name)
{
	uint32_t id = kernel_types_tracepoint(types, name);
	const struct btf_type *type = id ? btf__type_by_id(types->kernel, id) : NULL;

	while (type && (btf_is_typedef(type) || btf_is_ptr(type)))
		type = btf__type_by_id(types->kernel, type->type);
	/* The first is the tracepoint's own data. */
	return type ? btf_vlen(type) - 1 : 0;
}
