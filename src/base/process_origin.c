#include "base/process_origin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/time_units.h"

#define FIELDS_FROM_NAME_TO_START 20

static FILE *open_in_proc(pid_t pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return fopen(path, "re");
}

/* The last of the user ids is that for files, and the last of the pids is the innermost. */
static bool read_ids(pid_t pid, struct process_origin *origin)
{
	FILE *file = open_in_proc(pid, "status");
	char *line = NULL;
	bool has_owner = false;

	if (!file)
		return false;
	origin->inner_pid = pid;
	for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
		if (!strncmp(line, "Uid:\t", strlen("Uid:\t"))) {
			origin->owner = strtoul(strrchr(line, '\t'), NULL, 10);
			has_owner = true;
		} else if (!strncmp(line, "NSpid:\t", strlen("NSpid:\t"))) {
			origin->inner_pid = (pid_t)strtol(strrchr(line, '\t'), NULL, 10);
		}
	}
	free(line);
	fclose(file);
	return has_owner;
}

static bool read_start(pid_t pid, struct process_origin *origin)
{
	FILE *file = open_in_proc(pid, "stat");
	char text[1024];

	if (!file)
		return false;
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);

	const char *field = strrchr(text, ')');

	for (int i = 0; field && i < FIELDS_FROM_NAME_TO_START; i++)
		field = strchr(field + 1, ' ');
	if (!field)
		return false;

	/* In this order, a delay between the two makes the start earlier, which is allowed for. */
	int64_t now = read_nanoseconds(CLOCK_REALTIME);
	int64_t boot = now - read_nanoseconds(CLOCK_BOOTTIME);

	origin->start =
		boot + strtoll(field, NULL, 10) * ((int64_t)NS_PER_SECOND / sysconf(_SC_CLK_TCK));
	return true;
}

bool process_origin_read(pid_t pid, struct process_origin *origin)
{
	return read_ids(pid, origin) && read_start(pid, origin);
}

int64_t nanoseconds_of(struct timespec time)
{
	return (int64_t)(time.tv_sec * NS_PER_SECOND + time.tv_nsec);
}

int64_t read_nanoseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return nanoseconds_of(now);
}
