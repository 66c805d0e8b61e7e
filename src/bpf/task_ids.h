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

static __always_inline void read_inode(u32 *inode, struct ns_common *namespace)
{
	bpf_probe_read_kernel(inode, sizeof(*inode), ADDRESS_OF(namespace, inum));
}

/* A kernel can be built without some kinds. */
#define READ_NAMESPACE(inode, pointer)                                \
	({                                                            \
		typeof(pointer) namespace = (pointer);                \
		if (bpf_core_field_exists(namespace->ns))             \
			read_inode(inode, ADDRESS_OF(namespace, ns)); \
	})

static __always_inline void describe_namespaces(struct task_namespaces *found, struct pid *pid)
{
	struct task_struct *task = task_with(pid, ID_THREAD);
	struct nsproxy *proxy = PEEK(task, nsproxy);
	u32 *inodes = found->inodes;

	*found = (struct task_namespaces){};
	READ_NAMESPACE(inodes + NAMESPACE_PID,
		       (struct pid_namespace *)id_at_level(pid, PEEK(pid, level)).ns);
	READ_NAMESPACE(inodes + NAMESPACE_USER, PEEK(PEEK(task, cred), user_ns));
	READ_NAMESPACE(inodes + NAMESPACE_CGROUP, PEEK(proxy, cgroup_ns));
	READ_NAMESPACE(inodes + NAMESPACE_IPC, PEEK(proxy, ipc_ns));
	READ_NAMESPACE(inodes + NAMESPACE_MOUNT, PEEK(proxy, mnt_ns));
	READ_NAMESPACE(inodes + NAMESPACE_NETWORK, PEEK(proxy, net_ns));
	READ_NAMESPACE(inodes + NAMESPACE_TIME, PEEK(proxy, time_ns));
	READ_NAMESPACE(inodes + NAMESPACE_UTS, PEEK(proxy, uts_ns));
}

/* `user` is the thread in whose namespace the pid was found. */
static __always_inline void describe_names(struct task_names *names, struct pid *user,
					   struct pid *pid, u32 role)
{
	/* Calls take a thread for its process. strace names it only if there is no translating. */
	if (role == ID_PROCESS && PEEK(user, level) == SETTING(pid_level))
		role = ID_THREAD;

	struct task_struct *task = task_with(pid, role);

	*names = (struct task_names){};
	if (!task)
		return;
	if (role <= ID_PROCESS)
		bpf_probe_read_kernel_str(names->comm, COMM_SIZE, ADDRESS_OF(task, comm));
	names->outer_id = pid_number(pid);
}

static __always_inline void fetch_task(struct fetch_state *state, u8 *buffer,
				       const struct fetch_step *step)
{
	if (!SETTING(describes_tasks) || !can_find_pids())
		return;
	if (state->used + TASK_PIECE_ROOM > state->limit) {
		state->out_of_room = true;
		return;
	}

	struct task_id given = { step->constant, FETCH_R(state, step->a) }, id = plain_id(given);
	struct piece *piece = (struct piece *)fetch_place(buffer, state->used);

	*piece = (struct piece){ task_key(given), sizeof(struct task_names),
				 .kind = PIECE_TASK_NAMES };

	struct pid *user = PEEK((struct task_struct *)bpf_get_current_task(), thread_pid);
	struct pid *pid = id.role == ID_CALLER ? user : find_pid(user, id.number);

	if (step->width == TASK_NAMES) {
		describe_names((struct task_names *)(piece + 1), user, pid, id.role);
	} else {
		piece->kind = PIECE_NAMESPACES;
		piece->size = sizeof(struct task_namespaces);
		describe_namespaces((struct task_namespaces *)(piece + 1), pid);
	}
	fetch_close_piece(state, buffer, piece->size);
}
