/* FETCH_TASK: the names, or the namespaces, of what an id stands for. */
#pragma once

#include "bpf/pids.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

#define NAMESPACE_TYPE(name)         \
	struct name {                \
		struct ns_common ns; \
	}

NAMESPACE_TYPE(cgroup_namespace);
NAMESPACE_TYPE(ipc_namespace);
NAMESPACE_TYPE(mnt_namespace);
NAMESPACE_TYPE(net);
NAMESPACE_TYPE(time_namespace);
NAMESPACE_TYPE(user_namespace);
NAMESPACE_TYPE(uts_namespace);

struct nsproxy {
	struct cgroup_namespace *cgroup_ns;
	struct ipc_namespace *ipc_ns;
	struct mnt_namespace *mnt_ns;
	struct net *net_ns;
	struct time_namespace *time_ns;
	struct uts_namespace *uts_ns;
};

#pragma clang attribute pop

/* A kernel can be built without some kinds. */
#define INODE_OF(namespace) \
	(bpf_core_field_exists(((typeof(namespace))0)->ns) ? PEEK(namespace, ns.inum) : 0)

/* `user` is the struct pid of the thread that uses the id. Returns the size after the head. */
__noinline int describe_names(struct task_names_piece *piece, u64 user, u32 role, int number)
{
	if (!SETTING(describes_tasks) || !can_find_pids() || !piece)
		return 0;

	struct task_id given = { role, number }, id = plain_id(given);
	struct pid *pid = (struct pid *)find_pid(user, id.number);

	/* Calls take a thread for its process. strace names it only if there is no translating. */
	if (id.role == ID_PROCESS && PEEK((struct pid *)user, level) == SETTING(pid_level))
		id.role = ID_THREAD;

	struct task_struct *task = task_with(pid, id.role);

	*piece = (struct task_names_piece){ { task_key(given), sizeof(piece->names),
					      .kind = PIECE_TASK_NAMES } };
	if (task)
		piece->names.outer_id = pid_number(pid);
	if (task && id.role <= ID_PROCESS)
		bpf_probe_read_kernel_str(piece->names.comm, COMM_SIZE, ADDRESS_OF(task, comm));
	return sizeof(piece->names);
}

__noinline int describe_namespaces(struct task_namespaces *found, u64 thread)
{
	if (!SETTING(describes_tasks) || !found)
		return 0;

	struct pid *pid = (struct pid *)thread;
	struct task_struct *task = task_with(pid, ID_THREAD);
	struct nsproxy *proxy = PEEK(task, nsproxy);
	struct pid_namespace *pids = id_at_level(pid, PEEK(pid, level)).ns;
	struct user_namespace *users = BPF_CORE_READ(task, cred, user_ns);
	struct cgroup_namespace *cgroups = PEEK(proxy, cgroup_ns);
	struct ipc_namespace *ipc = PEEK(proxy, ipc_ns);
	struct mnt_namespace *mounts = PEEK(proxy, mnt_ns);
	struct net *network = PEEK(proxy, net_ns);
	struct time_namespace *time = PEEK(proxy, time_ns);
	struct uts_namespace *uts = PEEK(proxy, uts_ns);

	*found = (struct task_namespaces){ { INODE_OF(cgroups), INODE_OF(ipc), INODE_OF(mounts),
					     INODE_OF(network), INODE_OF(pids), INODE_OF(time),
					     INODE_OF(uts), INODE_OF(users) } };
	return sizeof(*found);
}

static __always_inline void fetch_task(struct fetch_state *state, u8 *buffer,
				       const struct fetch_step *step)
{
	if (!SETTING(describes_tasks))
		return;

	struct piece *piece = (struct piece *)fetch_place(buffer, state->used);
	struct task_id id = { step->constant, FETCH_R(state, step->a) };
	u64 user = (u64)PEEK((struct task_struct *)bpf_get_current_task(), thread_pid);
	int size;

	if (state->used + TASK_PIECE_ROOM > state->limit) {
		state->out_of_room = true;
		return;
	}
	if (step->width == TASK_NAMES) {
		size = describe_names((struct task_names_piece *)piece, user, id.role, id.number);
	} else {
		*piece = (struct piece){ task_key(id), sizeof(struct task_namespaces),
					 .kind = PIECE_NAMESPACES };
		size = describe_namespaces((struct task_namespaces *)(piece + 1),
					   id.role == ID_CALLER ? user : find_pid(user, id.number));
	}
	if (size)
		fetch_close_piece(state, buffer, size);
}
