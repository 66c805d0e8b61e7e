#include "capture/images/file_id.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/process_origin.h"
#include "capture/bpf/programs.h"

/* The mapping is writable so that it gets no breakpoints. It is never touched. */
static void ask_kernel(const struct file_identifier *identifier, int fd, struct file_id *id)
{
	struct image_control *control = identifier->control;
	void *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE, fd, 0);
	u64 slot =
		__atomic_fetch_add(&control->next_identity, 1, __ATOMIC_RELAXED) % IDENTITY_SLOTS;
	u64 arguments[] = { (u64)page, slot };
	s64 result;

	if (page == MAP_FAILED)
		return;
	/* It fails only while another thread changes the mappings. */
	do
		result = run_program(identifier->program, arguments, sizeof(arguments));
	while (!result);
	if (result > 0)
		*id = control->identities[slot];
	munmap(page, 1);
}

bool file_id_of(const struct file_identifier *identifier, int fd, struct file_id *id)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return false;
	*id = (struct file_id){ status.st_dev, status.st_ino, status.st_size,
				nanoseconds_of(status.st_mtim), nanoseconds_of(status.st_ctim) };
	if (identifier->control)
		ask_kernel(identifier, fd, id);
	return true;
}

bool is_same_version(const struct file_id *one, const struct file_id *other)
{
	return one->inode == other->inode && one->size == other->size &&
	       one->modified == other->modified;
}

bool is_same_file(const struct file_id *one, const struct file_id *other)
{
	return one->node == other->node && is_same_version(one, other);
}

u64 file_id_hash(const struct file_id *id, const char *path)
{
	return XXH3_64bits_withSeed(path, strlen(path), XXH3_64bits(id, sizeof(*id)));
}
