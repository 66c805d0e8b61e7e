#include "stack/jit_names.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/descriptors.h"
#include "base/file_owner.h"
#include "base/files.h"
#include "base/hash_map.h"
#include "base/memory.h"
#include "base/proc_ids.h"
#include "base/process_origin.h"
#include "base/scoped.h"
#include "base/time_units.h"
#include "symbol/elf/binary.h"

#define BUCKET_SHIFT 12
#define NAMED_SIZE_LIMIT (64 << 20)

/* A file's time is that of the last tick. */
#define CLOCK_LAG (50 * (s64)NS_PER_MS)

/* The names that touch a page, oldest first. */
struct bucket {
	struct jit_name **names;
	size_t count;
};

struct jit_names {
	u32 pid;
	bool is_running;
	bool has_warned;
	bool keeps_frame_pointers;
	char *path;
	FILE *file;
	struct hash_map buckets;
	struct arena arena; /* has the names */
};

static bool has_argument(u32 pid, const char *argument)
{
	size_t size;
	SCOPED_MEMORY char *arguments = read_file(&size, "/proc/%d/cmdline", proc_id(pid));

	return arguments && memmem(arguments, size, argument, strlen(argument) + 1);
}

struct jit_names *jit_names_new(u32 pid, bool is_running)
{
	struct jit_names *names = allocate(1, sizeof(*names));

	names->pid = pid;
	names->is_running = is_running;
	names->keeps_frame_pointers = is_running &&
				      has_argument(pid, "-XX:+PreserveFramePointer") &&
				      !has_argument(pid, "-XX:-PreserveFramePointer");
	return names;
}

bool jit_keeps_frame_pointers(const struct jit_names *names)
{
	return names && names->keeps_frame_pointers;
}

void jit_names_free(struct jit_names *names)
{
	if (!names)
		return;
	HASH_MAP_FOR_EACH (struct bucket, bucket, &names->buckets)
		free(bucket->names);
	if (names->file)
		fclose(names->file);
	hash_map_free_with(&names->buckets, free);
	arena_free(&names->arena);
	free(names->path);
	free(names);
}

static bool check_file(const struct stat *status, const char *path, u32 pid,
		       const struct jit_writer *writer, struct error *error)
{
	/* Some file systems keep whole seconds. */
	s64 lag = status->st_mtim.tv_nsec ? CLOCK_LAG : CLOCK_LAG + (s64)NS_PER_SECOND;

	if (status->st_uid != writer->owner &&
	    !(writer->owner_is_guessed && is_trusted_owner(status->st_uid)))
		return FAIL(
			error,
			"%s belongs to user %u, and %s to user %u, so its names are not used; if you trust it, chown it",
			path, status->st_uid,
			writer->owner_is_guessed ? "the recording" : "the process", writer->owner);
	return nanoseconds_of(status->st_mtim) + lag >= writer->earliest_start ||
	       FAIL(error,
		    "%s is older than process %u, so its names are not used; have the runtime write a new one",
		    path, pid);
}

/* Leaves `refusal` alone unless there is a file that it does not trust. */
static void try_file(struct jit_names *names, const char *root, u32 pid,
		     const struct jit_writer *writer, struct error *refusal)
{
	char *path = format_string("/tmp/perf-%u.map", pid);
	int fd = descriptor_keep(open_in_root(root, path, O_NOFOLLOW));
	struct stat status;

	if (fd >= 0 && !fstat(fd, &status) &&
	    check_file(&status, path, names->pid, writer, refusal) &&
	    (names->file = fdopen(fd, "r")))
		names->path = copy_string(path);
	else if (fd >= 0)
		close(fd);
	free(path);
}

static void find_file(struct jit_names *names, struct jit_writer writer,
		      void (*warn)(const struct error *warning))
{
	struct process_origin running;
	struct error refusal = { "" };

	if (process_origin_read((pid_t)names->pid, &running) &&
	    running.start - CLOCK_LAG <= writer.latest_start) {
		char *root = format_string("/proc/%d/root", proc_id(names->pid));

		writer = (struct jit_writer){ running.start, .owner = running.owner };
		try_file(names, root, running.inner_pid, &writer, &refusal);
		free(root);
	}
	if (!names->file)
		try_file(names, NULL, names->pid, &writer, &refusal);
	if (!names->file && *refusal.message && !names->has_warned) {
		names->has_warned = true;
		warn(&refusal);
	}
}

/* START SIZE NAME, with the numbers in hexadecimal. */
static void add_line(struct jit_names *names, char *line, s64 written_by)
{
	char *size_text, *text;
	u64 start = strtoull(line, &size_text, 16);
	u64 size = strtoull(size_text, &text, 16);

	text += strspn(text, " \t");
	text[strcspn(text, "\r\n")] = '\0';
	if (!size || size > NAMED_SIZE_LIMIT || start + size < start || !*text)
		return;

	size_t length = strlen(text);
	struct jit_name *name = arena_allocate(&names->arena, 1, sizeof(*name) + length + 1);

	*name = (struct jit_name){ start, size, written_by };
	memcpy(name->text, text, length + 1);
	for (u64 page = start >> BUCKET_SHIFT; page <= (start + size - 1) >> BUCKET_SHIFT; page++) {
		struct bucket *bucket = hash_map_ensure(&names->buckets, page, sizeof(*bucket));

		APPEND(bucket->names, bucket->count, name);
	}
}

void jit_names_update(struct jit_names *names, const struct jit_writer *writer,
		      void (*warn)(const struct error *warning))
{
	char *line = NULL;
	size_t capacity = 0;

	if (!names->file)
		find_file(names, *writer, warn);
	if (!names->file)
		return;
	clearerr(names->file);

	struct stat status = { 0 };

	for (ssize_t size; (size = getline(&line, &capacity, names->file)) > 0;) {
		if (ftello(names->file) > status.st_size)
			fstat(fileno(names->file), &status);
		if (line[size - 1] != '\n' && names->is_running) {
			fseek(names->file, -size, SEEK_CUR);
			break;
		}
		add_line(names, line, nanoseconds_of(status.st_mtim));
	}
	free(line);
}

const char *jit_names_path(const struct jit_names *names)
{
	return names->path;
}

const struct jit_name *jit_name_at(const struct jit_names *names, u64 address)
{
	const struct bucket *bucket = hash_map_find(&names->buckets, address >> BUCKET_SHIFT);

	for (size_t i = bucket ? bucket->count : 0; i--;) {
		if (address - bucket->names[i]->start < bucket->names[i]->size)
			return bucket->names[i];
	}
	return NULL;
}

bool jit_name_may_be_too_new(const struct jit_names *names, const struct jit_name *name,
			     u64 address, s64 time)
{
	if (name->written_by <= time)
		return false;

	const struct bucket *bucket = hash_map_find(&names->buckets, address >> BUCKET_SHIFT);

	for (size_t i = bucket->count; i--;) {
		const struct jit_name *other = bucket->names[i];

		if (address - other->start >= other->size)
			continue;
		if (strcmp(other->text, name->text) != 0)
			return true;
		if (other->written_by <= time)
			break;
	}
	return false;
}
