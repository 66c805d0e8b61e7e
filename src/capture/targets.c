#include "capture/targets.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/hash_map.h"
#include "base/memory.h"
#include "base/scoped.h"

struct thread_list target_processes(const struct targets *targets)
{
	struct thread_list processes = { 0 };
	struct hash_map listed = { 0 };

	FOR_EACH_ID (tid, targets->list_threads(targets)) {
		if (hash_map_find(&listed, tid))
			continue;

		pid_t pid = targets->scope == SCOPE_ALL ? tid : proc_process_of(tid);

		if (!pid || pid == getpid() || hash_map_find(&listed, pid))
			continue;
		hash_map_put(&listed, pid, &listed);
		APPEND(processes.tids, processes.count, pid);
		if (targets->scope == SCOPE_ALL)
			continue;
		/* That saves asking each for its process. */
		FOR_EACH_ID (sibling, proc_threads(pid))
			hash_map_put(&listed, sibling, &listed);
	}
	hash_map_free(&listed);
	return processes;
}

int open_cgroup(const char *path)
{
	int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	/* /proc/PID/cgroup gives paths from the root of the hierarchy. */
	for (int i = 0; folder < 0 && errno == ENOENT && i < 2; i++)
		folder = open_path(O_RDONLY | O_DIRECTORY, "/sys/fs/cgroup%s/%s",
				   i ? "/unified" : "", path);
	return folder;
}

static void add_members(struct thread_list *list, int folder)
{
	SCOPED_FILE FILE *members =
		fdopen(openat(folder, "cgroup.threads", O_RDONLY | O_CLOEXEC), "r");
	char line[32];

	while (members && fgets(line, sizeof(line), members)) {
		pid_t tid = (pid_t)strtol(line, NULL, 10);

		if (tid > 0 && proc_process_of(tid) != getpid())
			APPEND(list->tids, list->count, tid);
	}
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
