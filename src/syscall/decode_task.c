/* The ids of threads, processes, groups and sessions, and the namespaces that calls make. */
#include <linux/sched.h>

#include "syscall/decode_internal.h"

static const void *find_task(struct decoder *d, enum piece_kind kind, struct task_id id,
			     size_t size)
{
	const struct piece *piece = decoder_piece(d, kind, task_key(id), size);

	return piece ? piece_bytes(piece) : NULL;
}

void decode_task_id(struct decoder *d, const struct type *type, int number)
{
	struct task_id id = { type->format, number };

	write_task_id(d->out, id,
		      d->limits.pids ? find_task(d, PIECE_TASK_NAMES, id, sizeof(struct task_names))
				     : NULL);
}

/* The parameter has the call's flags. */
void decode_new_namespaces(struct decoder *d, struct value value)
{
	static const u32 flags[NAMESPACE_KIND_COUNT] = {
		CLONE_NEWCGROUP, CLONE_NEWIPC,	CLONE_NEWNS,  CLONE_NEWNET,
		CLONE_NEWPID,	 CLONE_NEWTIME, CLONE_NEWUTS, CLONE_NEWUSER,
	};
	struct task_id id = { value.type->format, (int)value_number(value) };
	const struct task_namespaces *found =
		d->limits.namespaces ? find_task(d, PIECE_NAMESPACES, id, sizeof(*found)) : NULL;
	bool has_begun = false;

	for (int kind = 0; found && kind < NAMESPACE_KIND_COUNT; kind++) {
		if (!(d->parameters[0] & flags[kind]) || !found->inodes[kind])
			continue;
		if (!has_begun) {
			write_quiet_field(d->out, "namespaces");
			write_begin(d->out, GROUP_SEQUENCE);
		}
		has_begun = true;
		write_wordf(d->out, "%s:[%u]", namespace_name(kind), found->inodes[kind]);
	}
	if (has_begun)
		write_end(d->out);
}
