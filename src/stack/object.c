#include "stack/object.h"

#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/memory.h"

struct object *object_new(const char *path, const char *root, int fd)
{
	struct object *object = allocate(1, sizeof(*object));

	object->path = copy_string(path);
	object->root = root ? copy_string(root) : NULL;
	object->fd = fd;
	if (fd >= 0)
		fstat(fd, &object->status);
	return object;
}

void object_free(struct object *object)
{
	binary_close(object->binary);
	if (object->fd >= 0)
		close(object->fd);
	free(object->path);
	free(object->root);
	free(object);
}

struct binary *open_own_vdso(void)
{
	struct error ignored;
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return NULL;
	return binary_open_memory(VDSO_NAME, header,
				  header->e_shoff + (size_t)header->e_shnum * header->e_shentsize,
				  &ignored);
}

static bool has_changed(const struct object *object)
{
	struct stat now;

	return object->fd >= 0 && !fstat(object->fd, &now) &&
	       (now.st_size != object->status.st_size ||
		now.st_mtim.tv_sec != object->status.st_mtim.tv_sec ||
		now.st_mtim.tv_nsec != object->status.st_mtim.tv_nsec);
}

static void parse(struct object *object)
{
	struct error ignored;

	object->tried = true;
	if (object->open)
		object->binary = object->open(object);
	else if (object->fd >= 0)
		object->binary = binary_open_descriptor(dup(object->fd), object->path, object->root,
							&ignored);
	else if (object->is_own_vdso)
		object->binary = open_own_vdso();
}

struct binary *object_binary(struct object *object)
{
	if (has_changed(object))
		return NULL;
	if (!object->tried)
		parse(object);
	return object->binary;
}
