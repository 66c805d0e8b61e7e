#include "base/process_origin.h"

#include "base/files.h"
#include "base/proc_ids.h"
#include "base/scoped.h"

#define FIELDS_FROM_NAME_TO_START 20

/* Of a line of /proc/PID/status; 0 if there is none. */
static long last_number(const char *status, const char *key)
{
	const char *line = text_after(status, key);

	return strtol(memrchr(line, '\t', strcspn(line, "\n")) ?: "", NULL, 10);
}

bool process_origin_read(pid_t pid, struct process_origin *origin)
{
	SCOPED_MEMORY char *status = read_file(NULL, "/proc/%d/status", proc_id(pid));
	SCOPED_MEMORY char *numbers = read_file(NULL, "/proc/%d/stat", proc_id(pid));
	const char *field = numbers ? strrchr(numbers, ')') : NULL;

	for (int i = 0; field && i < FIELDS_FROM_NAME_TO_START; i++)
		field = strchr(field + 1, ' ');
	if (!field || !*text_after(status, "\nUid:"))
		return false;

	/* In this order, a delay between the two makes the start earlier, which is allowed for. */
	int64_t now = read_nanoseconds(CLOCK_REALTIME);
	int64_t boot = now - read_nanoseconds(CLOCK_BOOTTIME);

	origin->start =
		boot + strtoll(field, NULL, 10) * ((int64_t)NS_PER_SECOND / sysconf(_SC_CLK_TCK));
	/* The last of the user ids is that for files, and the last of the pids is the innermost. */
	origin->owner = last_number(status, "\nUid:");
	origin->inner_pid = (pid_t)last_number(status, "\nNSpid:") ?: pid;
	return true;
}
