/* What a descriptor of another process refers to, as the kernel programs would describe it. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "abi/descriptor.h"
#include "abi/task_ids.h"

struct described_file {
	struct descriptor_info info;
	char name[PATH_MAX];
	size_t name_size;
	struct descriptor_detail detail;
	bool has_detail;
};

/* Returns false if it is not open. */
bool describe_descriptor(pid_t pid, pid_t tid, int fd, bool with_detail,
			 struct described_file *file);

/* The same for one of a process that `user` names. */
bool describe_foreign_descriptor(pid_t user, struct task_id owner, int fd, bool with_detail,
				 struct described_file *file);
