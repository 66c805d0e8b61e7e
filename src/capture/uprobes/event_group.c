#include "capture/uprobes/event_group.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "base/text.h"
#include "capture/clock.h"
#include "capture/process/proc.h"

#define GROUP_PREFIX "spoor_"
#define RETRY_PERIOD_US 10000
#define RETRY_LIMIT 60000

void name_event_group(char group[GROUP_NAME_SIZE])
{
	snprintf(group, GROUP_NAME_SIZE, GROUP_PREFIX "%d_%llx", getpid(), clock_now());
}

/*
 * Safe only because each event has one probe: of an event with several, the kernel frees all but
 * the last without asking whether it is in use.
 */
static bool delete_group(int definitions, const char *group)
{
	return dprintf(definitions, "-:%s/\n", group) > 0 || errno != EBUSY;
}

void delete_event_group(int definitions, const char *group)
{
	for (int i = 0; i < RETRY_LIMIT && !delete_group(definitions, group); i++)
		usleep(RETRY_PERIOD_US);
}

void delete_abandoned_events(int tracefs, int definitions)
{
	SCOPED_FILE FILE *listing =
		fdopen(openat(tracefs, "uprobe_events", O_RDONLY | O_CLOEXEC), "r");
	SCOPED_MEMORY char *line = NULL;
	SCOPED_MEMORY char **groups = NULL;
	size_t capacity = 0, count = 0;

	while (listing && getline(&line, &capacity, listing) > 0) {
		if (!starts_with(line, "p:" GROUP_PREFIX))
			continue;

		char *group = line + strlen("p:"), *rest;
		pid_t owner = (pid_t)strtol(group + strlen(GROUP_PREFIX), &rest, 10);

		*strchrnul(group, '/') = '\0';
		if (owner > 0 && *rest == '_' && thread_is_gone(owner) &&
		    (!count || strcmp(groups[count - 1], group) != 0))
			APPEND(groups, count, copy_string(group));
	}
	for (size_t i = 0; i < count; i++) {
		delete_group(definitions, groups[i]);
		free(groups[i]);
	}
}
