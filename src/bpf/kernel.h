/* The few kernel types that the programs read. libbpf finds each member's offset at load time. */
#pragma once

#include <linux/bpf.h>
#include <linux/types.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "abi/machine.h"

#define PF_EXITING 0x00000004
#define PF_IO_WORKER 0x00000010
#define PF_SIGNALED 0x00000400
#define PF_USER_WORKER 0x00004000
#define PF_KTHREAD 0x00200000
#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_STOPPED_OR_TRACED 0xc
#define SIGNAL_GROUP_EXIT 0x00000004
#define SIGKILL 9
#define PIDTYPE_PGID 2
#define PIDTYPE_SID 3
#define SECCOMP_MODE_DEAD 3

struct upid {
	int nr;
	void *ns;
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pid {
	unsigned int level;
	struct upid numbers[];
};

struct thread_info {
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

struct signal_struct {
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

struct mm_struct {
	unsigned long arg_start, env_end;
};

typedef struct {
	u32 val;
} kuid_t;

struct cred {
	kuid_t uid, fsuid;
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

struct task_struct {
	struct thread_info thread_info;
	unsigned int flags;
	struct mm_struct *mm;
	int exit_code;
	int pid;
	int tgid;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	const struct cred *cred;
	char comm[COMM_SIZE];
	struct fs_struct *fs;
	struct files_struct *files;
	struct signal_struct *signal;
	struct sigpending pending;
	sigset_t blocked;
	struct task_struct *real_parent;
	struct seccomp seccomp;
	struct css_set *cgroups;
	int pagefault_disabled;
	u64 start_time;
};

struct linux_binprm {
	int argc, envc;
	const char *filename;
	const char *interp;
	const char *fdpath;
};

#pragma clang attribute pop

/* Each has struct pt_regs, with at least `ip`, `sp` and `flags`, and the same functions. */
#if MACHINE_ARM64
#include "bpf/arm64.h"
#else
#include "bpf/x86_64.h"
#endif
