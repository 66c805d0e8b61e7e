#include "capture/points/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "event/tracepoint.h"

#define READ_SIZE 65536

static int mount_privately(void)
{
	SCOPED_FD int context = fsopen("tracefs", FSOPEN_CLOEXEC);

	if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, 0);
}

int tracefs_open(struct error *error)
{
	int root = open("/sys/kernel/tracing", O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (root >= 0 && !faccessat(root, "available_events", R_OK, AT_EACCESS))
		return root;
	release_fd(&root);
	root = mount_privately();
	if (root < 0)
		error_set(
			error, "cannot read the kernel's tracepoints from tracefs: %s; %s",
			strerror(errno),
			errno == ENODEV
				? "this kernel was built without them"
				: "run spoor as root (sudo), or make /sys/kernel/tracing readable");
	return root;
}

bool tracefs_read(int tracefs, const char *path, struct buffer *text)
{
	SCOPED_FD int file = openat(tracefs, path, O_RDONLY | O_CLOEXEC);
	ssize_t size = -1;

	text->size = 0;
	while (file >= 0 && (size = read(file, buffer_reserve(text, READ_SIZE), READ_SIZE)) > 0)
		text->size += size;
	buffer_text(text);
	return !size;
}

u64 tracefs_event_id(int tracefs, const char *system, const char *name)
{
	SCOPED_MEMORY char *path = format_string("events/%s/%s/id", system, name);
	SCOPED_BUFFER struct buffer text = { 0 };

	return tracefs_read(tracefs, path, &text) ? strtoull(text.bytes, NULL, 10) : 0;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

bool tracefs_list(int tracefs, struct tracepoint_names *names, struct error *error)
{
	char *rest;

	if (!tracefs_read(tracefs, "available_events", &names->text))
		return FAIL(error,
			    "cannot list the kernel's tracepoints: %s; run spoor as root (sudo)",
			    strerror(errno));
	for (char *line = strtok_r(names->text.bytes, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest))
		APPEND(names->all, names->count, line);
	if (names->count)
		qsort(names->all, names->count, sizeof(char *), by_name);
	return true;
}

void tracepoint_names_free(struct tracepoint_names *names)
{
	free(names->all);
	buffer_free(&names->text);
}

struct point *tracefs_tracepoint(int tracefs, const char *name)
{
	const char *colon = strchr(name, ':');
	SCOPED_MEMORY char *system = format_string("%.*s", (int)(colon - name), name);
	SCOPED_MEMORY char *path = format_string("events/%s/%s/format", system, colon + 1);
	SCOPED_BUFFER struct buffer format = { 0 };

	return tracefs_read(tracefs, path, &format)
		       ? tracepoint_new(system, format.bytes, format.size)
		       : NULL;
}

/* A line is: 0xffffffff82825f24 : "text" */
void tracefs_add_strings(int tracefs, struct buffer *batch)
{
	SCOPED_BUFFER struct buffer text = { 0 };
	char *rest;

	tracefs_read(tracefs, "printk_formats", &text);
	for (char *line = strtok_r(text.bytes, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		char *first = strchr(line, '"'), *last = strrchr(line, '"');

		if (first == last)
			continue;
		*last = '\0';
		add_kernel_string(batch, strtoull(line, NULL, 16), first + 1);
	}
}
