#include "file/perf/perf_files.h"

#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/files.h"
#include "base/scoped.h"
#include "stack/object.h"

/* Returns "" if there can be none. */
static const char *cached_path(struct buffer *path, const struct build_id *id, const char *name)
{
	const char *folder = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	if (!id->size || (!folder && !home))
		return "";
	buffer_printf(path, "%s%s/.build-id/", folder ?: home, folder ? "" : "/.debug");
	for (size_t i = 0; i < id->size; i++)
		buffer_printf(path, i ? "%02x" : "%02x/", id->bytes[i]);
	buffer_printf(path, "/%s", name);
	return buffer_text(path);
}

/* Older files pad a short id with zeros. */
static struct binary *keep_if_matching(struct binary *binary, const struct build_id *id)
{
	const uint8_t *own;
	size_t size = binary && id->size ? binary_build_id(binary, &own) : 0;

	if (!binary || !id->size ||
	    (size && !memcmp(own, id->bytes, size < id->size ? size : id->size)))
		return binary;
	binary_close(binary);
	return NULL;
}

static bool is_newer(const char *path, const struct input_file *file)
{
	struct stat binary, recording;

	return file->size && !stat(path, &binary) && !fstat(file->fd, &recording) &&
	       binary.st_mtime > recording.st_mtime;
}

struct binary *find_binary(const char *path, const struct build_id *id,
			   const struct input_file *file)
{
	bool is_vdso = !strcmp(path, VDSO_NAME);
	struct buffer cached = { 0 };
	struct error error;
	struct binary *binary = is_vdso ? open_own_vdso() : binary_open(path, NULL, &error);
	bool exists = binary;

	binary = keep_if_matching(binary, id);
	if (!binary && id->size)
		binary = keep_if_matching(
			binary_open(cached_path(&cached, id, is_vdso ? "vdso" : "elf"), NULL,
				    &error),
			id);
	buffer_free(&cached);
	if (!binary) {
		input_warn(file,
			   "%s %s, so its frames have no names; 'perf archive' packs what %s needs",
			   path, exists ? "has changed since it was recorded" : "cannot be read",
			   file->name);
	} else if (!id->size && is_newer(path, file)) {
		input_warn(
			file,
			"%s is newer than %s, so its frames may be wrong; record with --buildid-mmap to be sure",
			path, file->name);
	}
	return binary;
}

static bool is_running_kernel(const struct perf_header *header, const struct build_id *id)
{
	size_t size = 0;
	SCOPED_MEMORY char *notes = id->size ? read_file(&size, "/sys/kernel/notes") : NULL;
	struct utsname names;

	if (size)
		return memmem(notes, size, id->bytes, id->size);
	return !header->kernel || (!uname(&names) && !strcmp(names.release, header->kernel));
}

struct kernel_symbols *find_kernel_symbols(const struct perf_header *header,
					   const struct input_file *file)
{
	struct build_id id = perf_header_build_id(header, KERNEL_NAME);
	struct buffer cached = { 0 };
	const char *path = cached_path(&cached, &id, "kallsyms");

	if (access(path, R_OK))
		path = is_running_kernel(header, &id) ? "/proc/kallsyms" : "";
	if (!*path) {
		input_warn(
			file,
			"%s is of another kernel, so the kernel's frames have no names; 'perf archive' packs what it needs",
			file->name);
	}

	struct kernel_symbols *symbols = kernel_symbols_read(path);

	buffer_free(&cached);
	return symbols;
}
