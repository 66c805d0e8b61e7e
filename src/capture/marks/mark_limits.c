#include "capture/marks/mark_limits.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"
#include "base/proc_ids.h"
#include "base/scoped.h"
#include "base/size_units.h"
#include "capture/process/proc.h"

/* A buffer may take this fraction of what is left. */
#define SHARE 4
#define IMPORTS_SIZE_LIMIT (1U << 20)

/* prlimit() would need CAP_SYS_RESOURCE for another user's process. */
static u64 soft_limit(const char *limits, const char *name)
{
	const char *line = text_after(limits, name);
	char *end;
	u64 limit = strtoull(line, &end, 10);

	return end == line ? UINT64_MAX : limit;
}

static u64 size_without(const char *status, const char *key, u64 part)
{
	u64 size = proc_number(status, key, 10) * KB;

	return size - MIN(size, part);
}

static bool takes_too_much(u64 size, u64 used, u64 limit)
{
	return used > limit || size > (limit - used) / SHARE;
}

/* The capability counts only in the first user namespace, which maps every id. */
static bool may_lock_any_amount(pid_t tid, const char *status)
{
	char map[64];

	return proc_number(status, "CapEff", 16) >> CAP_IPC_LOCK & 1 &&
	       proc_read(tid, "uid_map", map, sizeof(map)) && strstr(map, " 4294967295");
}

/* The names that an executable imports lie near its start. */
static bool imports_mlockall(pid_t tid)
{
	SCOPED_MEMORY char *bytes = allocate(1, IMPORTS_SIZE_LIMIT);
	SCOPED_FD int file = open_path(O_RDONLY, "/proc/%d/exe", proc_id(tid));
	ssize_t size = read(file, bytes, IMPORTS_SIZE_LIMIT);

	return size > 0 && memmem(bytes, size, "\0mlockall", sizeof("\0mlockall"));
}

bool process_can_spare(pid_t tid, struct mark_footprint footprint)
{
	char status[4096], limits[2048];
	u64 size = footprint.shared + footprint.private, mapped = footprint.is_mapped ? size : 0;

	if (!proc_read(tid, "status", status, sizeof(status)) ||
	    !proc_read(tid, "limits", limits, sizeof(limits)))
		return true;

	u64 own_size = size_without(status, "VmSize", mapped);
	u64 own_data = size_without(status, "VmData", MIN(mapped, footprint.private));
	u64 own_locked = size_without(status, "VmLck", mapped);
	u64 lockable = soft_limit(limits, "Max locked memory");

	if (takes_too_much(size, own_size, soft_limit(limits, "Max address space")) ||
	    takes_too_much(footprint.private, own_data, soft_limit(limits, "Max data size")))
		return false;
	if (may_lock_any_amount(tid, status))
		lockable = UINT64_MAX;
	if (own_locked > own_size / 2)
		return !takes_too_much(size, own_locked, MIN(lockable, memory_cgroup_limit(tid)));

	/* mlockall() counts every mapping. A refusal is of no use if it would fail anyway. */
	u64 stays = footprint.is_mapped && !footprint.is_optional ? footprint.private : 0;

	return own_size + stays > lockable || !takes_too_much(size, own_size, lockable) ||
	       (!footprint.is_optional && !imports_mlockall(tid));
}

/* `path` ends at a newline, and is cut short. */
static u64 lowest_limit(const char *hierarchy, char *path, const char *name)
{
	u64 lowest = UINT64_MAX;

	for (char *end = strchrnul(path, '\n'); end; end = strrchr(path, '/')) {
		*end = 0;

		SCOPED_MEMORY char *whole = format_string("%s%s/%s", hierarchy, path, name);
		u64 limit = number_in_file(whole);

		lowest = MIN(lowest, limit ?: UINT64_MAX);
	}
	return lowest;
}

u64 memory_cgroup_limit(pid_t tid)
{
	char text[4096], *line;

	if (!proc_read(tid, "cgroup", text, sizeof(text)))
		return UINT64_MAX;
	if ((line = strstr(text, ":memory:")))
		return lowest_limit("/sys/fs/cgroup/memory", strchr(line + 1, ':') + 1,
				    "memory.limit_in_bytes");
	line = strstr(text, "0::");
	return line ? lowest_limit("/sys/fs/cgroup", line + strlen("0::"), "memory.max")
		    : UINT64_MAX;
}
