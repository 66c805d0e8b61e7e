/*
 * The few kernel types that the programs read. libbpf finds each member's offset at load time, and
 * a kernel need only have the members that are used. NAME___ANYTHING is another view of NAME, for a
 * member whose type differs among kernels.
 */
#pragma once

#include <linux/bpf.h>
#include <linux/types.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "abi/machine.h"

#define PF_EXITING 0x00000004
#define PF_IO_WORKER 0x00000010
#define PF_FORKNOEXEC 0x00000040
#define PF_SIGNALED 0x00000400
#define PF_USER_WORKER 0x00004000
#define PF_KTHREAD 0x00200000
#define TASK_INTERRUPTIBLE 0x1
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_STOPPED_OR_TRACED 0xc
#define TASK_WAKEKILL 0x100
#define TASK_WAKING 0x200
#define TASK_FROZEN 0x8000
#define SIGNAL_GROUP_EXIT 0x00000004
#define SIGKILL 9
#define VM_READ 0x1
#define VM_WRITE 0x2
#define VM_EXEC 0x4
#define VM_MAYSHARE 0x80
#define VM_GROWSDOWN 0x100
#define PIDTYPE_PGID 2
#define PIDTYPE_SID 3
#define SECCOMP_MODE_FILTER 2
#define SECCOMP_MODE_DEAD 3

struct upid {
	int nr;
	void *ns;
};

struct hlist_head {
	void *first;
};

struct hlist_node {
	void *next, *pprev;
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pid {
	unsigned int level;
	struct hlist_head tasks[4];
	struct upid numbers[];
};

struct thread_info {
	u32 cpu;
	u32 status;	     /* x86-64 */
	unsigned long flags; /* arm64, as is the next */
	u64 preempt_count;
};

typedef struct {
	unsigned long sig[1];
} sigset_t;

struct sigpending {
	sigset_t signal;
};

typedef struct {
	int counter;
} atomic_t;

struct list_head {
	struct list_head *next;
};

struct wait_queue_head {
	struct list_head head;
};

enum pid_type {
	PIDTYPE_PID
};

struct wait_queue_entry {
	struct list_head entry;
};

struct wait_opts {
	enum pid_type wo_type;
	int wo_flags;
	struct pid *wo_pid;
	struct wait_queue_entry child_wait;
};

struct signal_struct {
	struct wait_queue_head wait_chldexit;
	atomic_t live;
	int group_exit_code;
	unsigned int flags;
	struct task_struct *curr_target;
	struct pid *pids[4];
};

struct seccomp {
	int mode;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct fs_struct {
	struct path pwd;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct maple_tree {
	void *ma_root;
};

struct mm_struct {
	struct maple_tree mm_mt;
	unsigned long start_code, end_code, start_brk, brk, start_stack, arg_start, env_end;
	unsigned long exec_vm;
	struct {
		void *vdso;
	} context;
	struct {
		struct xol_area *xol_area;
	} uprobes_state;
};

struct vm_area_struct {
	unsigned long vm_start, vm_end, vm_pgoff, vm_flags;
	struct mm_struct *vm_mm;
	struct file *vm_file;
	const void *vm_ops;
};

typedef struct {
	u32 val;
} kuid_t;

struct cred {
	kuid_t uid, fsuid;
	struct user_namespace *user_ns;
};

struct kernfs_node {
	u64 id;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct cfs_rq {
	void *rq;
};

struct sched_entity {
	u64 sum_exec_runtime;
	struct cfs_rq *cfs_rq;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int __state, flags;
	unsigned long jobctl, ptrace_message;
	int prio;
	unsigned int rt_priority;
	struct sched_entity se;
	unsigned long nvcsw, nivcsw, min_flt, maj_flt;
	struct mm_struct *mm;
	int exit_code;
	int pid;
	int tgid;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct hlist_node pid_links[4];
	struct nsproxy *nsproxy;
	const struct cred *cred;
	char comm[COMM_SIZE];
	struct fs_struct *fs;
	struct files_struct *files;
	struct signal_struct *signal;
	struct sigpending pending;
	sigset_t blocked;
	struct task_struct *real_parent, *parent;
	unsigned long sas_ss_sp, sas_ss_size;
	struct uprobe_task *utask;
	struct seccomp seccomp;
	struct css_set *cgroups;
	int pagefault_disabled;
	u64 start_time, self_exec_id;
};

struct linux_binprm {
	int argc, envc;
	const char *filename;
	const char *interp;
	const char *fdpath;
	unsigned int secureexec : 1;
};

#pragma clang attribute pop

static __always_inline bool is_being_killed(struct task_struct *task)
{
	return task->pending.signal.sig[0] & 1 << (SIGKILL - 1);
}

/* Differs for each process, and after each execve. */
static __always_inline u64 image_id(struct task_struct *task)
{
	return task->group_leader->start_time + task->self_exec_id;
}

/* It has struct pt_regs, with at least `ip`, `sp` and `flags`. */
#include MACHINE_BPF_HEADER

/* As they were when the thread entered the kernel. */
static __always_inline struct pt_regs *user_registers_of(struct task_struct *task)
{
	return (struct pt_regs *)bpf_task_pt_regs(task);
}
