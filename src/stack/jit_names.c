#include "stack/jit_names.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/id_map.h"
#include "base/memory.h"

#define BUCKET_SHIFT 12
#define NAMED_SIZE_LIMIT (64 << 20)

/* The names that touch a page, oldest first. */
struct bucket {
	struct jit_name **names;
	size_t count;
};

struct jit_names {
	u32 pid;
	bool is_running;
	char *path;
	FILE *file;
	struct id_map buckets;
	struct bucket all;
};

struct jit_names *jit_names_new(u32 pid, bool is_running)
{
	struct jit_names *names = allocate(1, sizeof(*names));

	names->pid = pid;
	names->is_running = is_running;
	return names;
}

void jit_names_free(struct jit_names *names)
{
	size_t position = 0;

	if (!names)
		return;
	for (struct bucket *bucket; (bucket = id_map_next(&names->buckets, &position));) {
		free(bucket->names);
		free(bucket);
	}
	for (size_t i = 0; i < names->all.count; i++)
		free(names->all.names[i]);
	if (names->file)
		fclose(names->file);
	id_map_free(&names->buckets);
	free(names->all.names);
	free(names->path);
	free(names);
}

static u32 pid_in_own_namespace(u32 pid)
{
	char *path = format_string("/proc/%u/status", pid), line[256];
	FILE *status = fopen(path, "re");

	while (status && fgets(line, sizeof(line), status)) {
		if (!strncmp(line, "NSpid:\t", strlen("NSpid:\t")))
			pid = strtoul(strrchr(line, '\t'), NULL, 10);
	}
	if (status)
		fclose(status);
	free(path);
	return pid;
}

/* Anyone can put anything in /tmp. */
static void try_file(struct jit_names *names, const char *root, u32 pid)
{
	char *path = format_string("%s/tmp/perf-%u.map", root, pid);
	int fd = descriptor_keep(open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
	struct stat status;

	if (fd >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode) &&
	    (names->file = fdopen(fd, "r")))
		names->path = format_string("%s", path + strlen(root));
	else if (fd >= 0)
		close(fd);
	free(path);
}

static void find_file(struct jit_names *names)
{
	if (names->is_running) {
		char *root = format_string("/proc/%u/root", names->pid);

		try_file(names, root, pid_in_own_namespace(names->pid));
		free(root);
	}
	if (!names->file)
		try_file(names, "", names->pid);
}

/* START SIZE NAME, with the numbers in hexadecimal. */
static void add_line(struct jit_names *names, char *line)
{
	char *size_text, *text;
	u64 start = strtoull(line, &size_text, 16);
	u64 size = strtoull(size_text, &text, 16);

	text += strspn(text, " \t");
	text[strcspn(text, "\r\n")] = '\0';
	if (!size || size > NAMED_SIZE_LIMIT || start + size < start || !*text)
		return;

	size_t length = strlen(text);
	struct jit_name *name = allocate(1, sizeof(*name) + length + 1);

	*name = (struct jit_name){ start, size };
	memcpy(name->text, text, length + 1);
	APPEND(names->all.names, names->all.count, name);
	for (u64 page = start >> BUCKET_SHIFT; page <= (start + size - 1) >> BUCKET_SHIFT; page++) {
		struct bucket *bucket = id_map_find(&names->buckets, page);

		if (!bucket)
			id_map_put(&names->buckets, page, bucket = allocate(1, sizeof(*bucket)));
		APPEND(bucket->names, bucket->count, name);
	}
}

void jit_names_update(struct jit_names *names)
{
	char *line = NULL;
	size_t capacity = 0;

	if (!names->file)
		find_file(names);
	if (!names->file)
		return;
	clearerr(names->file);
	for (ssize_t size; (size = getline(&line, &capacity, names->file)) > 0;) {
		if (line[size - 1] != '\n' && names->is_running) {
			fseek(names->file, -size, SEEK_CUR);
			break;
		}
		add_line(names, line);
	}
	free(line);
}

const char *jit_names_path(const struct jit_names *names)
{
	return names->path;
}

const struct jit_name *jit_name_at(const struct jit_names *names, u64 address)
{
	const struct bucket *bucket = id_map_find(&names->buckets, address >> BUCKET_SHIFT);

	for (size_t i = bucket ? bucket->count : 0; i--;) {
		if (address - bucket->names[i]->start < bucket->names[i]->size)
			return bucket->names[i];
	}
	return NULL;
}
