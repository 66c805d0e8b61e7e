#include "stack/object.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "symbol/elf/split/split_units.h"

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
	for (size_t i = 0; i < object->member_count; i++)
		object_free(object->members[i]);
	free(object->members);
	members_free(&object->search.directory);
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

bool object_warning(struct object *object, struct error *warning)
{
	const char *problem = object->binary ? binary_split_problem(object->binary) : NULL;

	if (!problem || object->has_warned)
		return false;
	error_set(warning, "backtraces lack inlined functions in %s: %s", object->path, problem);
	return object->has_warned = true;
}

static struct object *known_member_at(const struct object *object, u64 offset)
{
	for (size_t i = 0; i < object->member_count; i++) {
		struct object *member = object->members[i];

		if (member->binary ? elf_has_code_at_offset(binary_elf(member->binary),
							    offset - member->start)
				   : offset - member->start < member->size)
			return member;
	}
	return NULL;
}

/* A member shares the object's `open`, which also checks that it is the right build. */
static struct object *add_member(struct object *object, int fd, const struct member *found)
{
	SCOPED_MEMORY char *path =
		format_string("%s" MEMBER_SEPARATOR "%s", object->path, found->name);
	struct object *member = object_new(path, object->root, -1);
	struct error ignored;

	member->start = found->start;
	member->size = found->size;
	member->status = object->status;
	member->tried = !object->open || object->binary;
	member->open = object->open;
	member->context = object->context;
	if (member->tried)
		member->binary =
			binary_open_member(fd, object->path, found, object->root, &ignored);
	if (object->fd >= 0)
		member->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	APPEND(object->members, object->member_count, member);
	return member;
}

static struct object *new_member_at(struct object *object, int fd, u64 offset)
{
	struct member found;

	if (fd < 0 || !member_at(&found, &object->search, fd, offset))
		return object;

	SCOPED_MEMORY char *name = found.name;

	for (size_t i = 0; name && i < object->member_count; i++) {
		if (object->members[i]->start == found.start)
			return object->members[i];
	}
	return add_member(object, fd, &found);
}

struct object *object_at(struct object *object, u64 offset)
{
	if ((object->binary && elf_has_code_at_offset(binary_elf(object->binary), offset)) ||
	    has_changed(object))
		return object;

	struct object *member = known_member_at(object, offset);

	if (member)
		return member;
	if (object->open && !object->binary) {
		SCOPED_FD int fd = open_in_root(NULL, object->path, 0);

		if (fd >= 0 && !starts_elf(fd, 0))
			return new_member_at(object, fd, offset);
	}

	struct binary *binary = object_binary(object);

	if (binary && elf_has_code_at_offset(binary_elf(binary), offset))
		return object;
	return new_member_at(object, binary ? binary_descriptor(binary) : object->fd, offset);
}
