#include "file/perf/perf_files.h"

#include <stdlib.h>
#include <sys/utsname.h>

#include "base/scoped.h"
#include "stack/object.h"

#define NO_NAMES ", so its frames have no names; "
#define MAY_BE_WRONG ", so its frames may be wrong; "

bool perf_is_from_this_host(const struct perf_header *header)
{
	struct utsname names;

	return !header->host || (!uname(&names) && !strcmp(names.nodename, header->host));
}

/* Many machines are called "localhost". */
static bool is_from_this_system(const struct perf_header *header)
{
	struct utsname names;

	return perf_is_from_this_host(header) &&
	       (!header->kernel || (!uname(&names) && !strcmp(names.release, header->kernel)));
}

void add_cached_path(struct buffer *path, const struct build_id *id, const char *name)
{
	const char *folder = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	if (!id->size || (!folder && !home))
		return;
	buffer_printf(path, "%s%s/.build-id/", folder ?: home, folder ? "" : "/.debug");
	for (size_t i = 0; i < id->size; i++)
		buffer_printf(path, i ? "%02x" : "%02x/", id->bytes[i]);
	buffer_printf(path, "/%s", name);
}

/* Older files pad a short id with zeros. */
static struct binary *keep_if_matching(struct binary *binary, const struct build_id *id)
{
	const uint8_t *own;
	size_t size = binary ? binary_build_id(binary, &own) : 0;

	if (size && !memcmp(own, id->bytes, size < id->size ? size : id->size))
		return binary;
	binary_close(binary);
	return NULL;
}

/* Takes over `local`, which may be NULL. */
static struct binary *find_by_id(struct binary *local, const struct build_id *id,
				 const char *cached_name)
{
	SCOPED_BUFFER struct buffer cached = { 0 };
	struct error ignored;

	add_cached_path(&cached, id, cached_name);
	return keep_if_matching(local, id)
		       ?: keep_if_matching(binary_open(buffer_text(&cached), NULL, &ignored), id);
}

/* Without a build id, only its inode and its age tell whether it is the recorded file. */
static struct binary *keep_if_likely(struct binary *binary, const struct recorded_file *wanted,
				     const struct perf_header *header,
				     const struct input_file *file)
{
	struct stat status = { 0 }, recording;
	bool has_inode = !stat(wanted->path, &status) && status.st_ino == wanted->inode;
	const uint8_t *id;

	if (!has_inode && !is_from_this_system(header)) {
		/* A file that has no build id can never be proved, and may have been copied here.
		 */
		bool is_refused = binary_build_id(binary, &id);

		input_warn(file,
			   "%s is from another machine or kernel, and has no build id for %s%s",
			   file->name, wanted->path,
			   is_refused ? NO_NAMES "record with --buildid-mmap"
				      : MAY_BE_WRONG "link it with --build-id to be sure");
		if (is_refused) {
			binary_close(binary);
			return NULL;
		}
	} else if (file->size && !fstat(file->fd, &recording) &&
		   status.st_mtime > recording.st_mtime) {
		input_warn(file,
			   "%s is newer than %s" MAY_BE_WRONG
			   "record with --buildid-mmap to be sure",
			   wanted->path, file->name);
	} else if (!has_inode && wanted->inode) {
		input_warn(file,
			   "%s has another inode than in %s" MAY_BE_WRONG
			   "record with --buildid-mmap to be sure",
			   wanted->path, file->name);
	}
	return binary;
}

struct binary *find_binary(const char *path, const struct recorded_file *wanted,
			   const struct perf_header *header, const struct input_file *file)
{
	struct error ignored;
	struct binary *binary = binary_open(path, NULL, &ignored);
	bool exists = binary;

	if (wanted->id.size)
		binary = find_by_id(binary, &wanted->id, "elf");
	else if (binary)
		return keep_if_likely(binary, wanted, header, file);
	if (!binary)
		input_warn(file, "%s %s" NO_NAMES "'perf archive' packs what %s needs",
			   wanted->path,
			   exists ? "has changed since it was recorded" : "cannot be read",
			   file->name);
	return binary;
}

struct binary *find_vdso(const struct build_id *id, bool may_be_own, const struct input_file *file)
{
	struct binary *binary = id->size     ? find_by_id(open_own_vdso(), id, "vdso")
				: may_be_own ? open_own_vdso()
					     : NULL;

	if (!binary)
		input_warn(file, "the " VDSO_NAME " in %s %s" NO_NAMES "%s", file->name,
			   id->size ? "is not the one here" : "may not be the one here",
			   id->size
				   ? "'perf archive' packs it"
				   : "record into a file, with --no-buildid-mmap if perf has that");
	return binary;
}
