#include "capture/images/target_threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "capture/process/proc.h"

static void add_marked(struct thread_list *list, const struct kernel *kernel)
{
	const u64 *words = (const u64 *)kernel->threads;

	for (u32 word = 0; word < THREAD_LIMIT / sizeof(*words); word++) {
		for (u32 i = word * sizeof(*words); words[word] && i < (word + 1) * sizeof(*words);
		     i++) {
			if (kernel->threads[i] & THREAD_TRACED)
				APPEND(list->tids, list->count, (pid_t)thread_at_index(i));
		}
	}
}

static void add_members(struct thread_list *list, int folder)
{
	FILE *members = fdopen(openat(folder, "cgroup.threads", O_RDONLY | O_CLOEXEC), "r");
	char line[32];

	while (members && fgets(line, sizeof(line), members)) {
		pid_t tid = (pid_t)strtol(line, NULL, 10);

		if (tid > 0 && proc_process_of(tid) != getpid())
			APPEND(list->tids, list->count, tid);
	}
	if (members)
		fclose(members);
}

/* Closes the folder. */
static void add_cgroup(struct thread_list *list, int folder)
{
	DIR *entries = fdopendir(folder);

	if (!entries)
		return;
	add_members(list, folder);
	for (const struct dirent *entry; (entry = readdir(entries));) {
		if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
		    strcmp(entry->d_name, "..") != 0)
			add_cgroup(list, openat(folder, entry->d_name, O_RDONLY | O_CLOEXEC));
	}
	closedir(entries);
}

struct thread_list cgroup_threads(const char *cgroup)
{
	struct thread_list list = { 0 };

	add_cgroup(&list, open_cgroup(cgroup));
	return list;
}

struct thread_list target_threads(const struct kernel *kernel, const char *cgroup)
{
	struct thread_list list = { 0 };

	if (kernel->settings.scope == SCOPE_ALL)
		list.tids = proc_list("/proc", &list.count);
	else if (kernel->settings.scope == SCOPE_CGROUP)
		list = cgroup_threads(cgroup);
	else
		add_marked(&list, kernel);
	return list;
}
