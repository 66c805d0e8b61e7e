#include "capture/marks/mark_modules.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

#include "abi/mark_buffer.h"
#include "base/memory.h"
#include "base/process_maps.h"
#include "base/scoped.h"
#include "capture/images/segments.h"
#include "capture/marks/mark_limits.h"
#include "capture/process/proc.h"

#define NOTES_SIZE_LIMIT (1U << 20)
#define PAGE_MASK (-(u64)getpagesize())

bool process_has_bytes(pid_t pid, u64 address, u64 bytes, bool guess)
{
	pid_t tid = thread_with_memory(pid);
	u64 found;

	if (!tid)
		return false;
	errno = 0;
	if (!process_read(tid, &found, sizeof(found), address))
		return guess && errno && errno != EFAULT;
	return found == bytes;
}

const char *marks_advice(enum marks_found found)
{
	if (found == MARKS_TOO_LARGE)
		return "it was built with an older spoor/trace.h, whose buffer is too large for its limits on memory (ulimit -v, -d or -l); rebuild it with the current one";
	return found == MARKS_TAKEN ? "another spoor is reading them; end that one first"
				    : "it was built with a newer spoor/trace.h; update spoor";
}

enum marks_found enable_module(pid_t tid, u64 address)
{
	struct spoor_module module;
	u32 owner = 0;

	if (!process_read(tid, &module, sizeof(module), address) || module.magic != SPOOR_MAGIC)
		return MARKS_ABSENT;
	if (!module.version || module.version > SPOOR_LAYOUT_VERSION)
		return MARKS_OF_OTHER_VERSION;
	if (module.version == 1 &&
	    !process_can_spare(tid, (struct mark_footprint){ V1_BUFFER_SIZE, V1_PRIVATE_SIZE }))
		return MARKS_TOO_LARGE;

	/* A thread that is turning marks off does so only if the number has not changed. */
	u32 number = (module.latest | 1) + 2, numbers[] = { number, number };
	void *place = (void *)(address + offsetof(struct spoor_module, enabled));

	if (module.enabled && module.buffer)
		process_read(tid, &owner, sizeof(owner), module.buffer);
	process_vm_writev(tid, &(struct iovec){ numbers, sizeof(numbers) }, 1,
			  &(struct iovec){ place, sizeof(numbers) }, 1, 0);
	/* The owner is a thread of this spoor if the process has asked by itself meanwhile. */
	owner &= SPOOR_OWNER_MASK;
	return owner && tgkill(getpid(), (pid_t)owner, 0) ? MARKS_TAKEN : MARKS_ENABLED;
}

/* Objects that were built with different versions of the header have a note each. */
static enum marks_found enable_by_notes(pid_t tid, u64 address, const Elf64_Phdr *segment,
					bool *is_plain)
{
	size_t size = MIN(segment->p_filesz, NOTES_SIZE_LIMIT);
	size_t alignment = segment->p_align == 8 ? 8 : 4;
	SCOPED_MEMORY char *notes = allocate(1, size + 1);
	enum marks_found worst = MARKS_ABSENT;
	u64 last = 0;

	if (!process_read(tid, notes, size, address)) {
		size = 0;
		*is_plain = false;
	}
	for (size_t offset = 0; offset + sizeof(Elf64_Nhdr) <= size;) {
		const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + offset);
		size_t contents = roundup(offset + sizeof(*note) + note->n_namesz, alignment);

		offset = roundup(contents + note->n_descsz, alignment);
		if (offset > size || note->n_type != SPOOR_MAGIC || note->n_descsz != sizeof(s32) ||
		    note->n_namesz != sizeof("spoor") ||
		    memcmp(note + 1, "spoor", sizeof("spoor")) != 0)
			continue;

		u64 module = address + contents + *(const s32 *)(notes + contents);
		enum marks_found found = module == last ? MARKS_ABSENT : enable_module(tid, module);

		worst = MAX(worst, found);
		last = module;
		*is_plain = false;
	}
	return worst;
}

/* Reads the process, not the file, which may be in another mount namespace, or replaced. */
static enum marks_found enable_image(const struct image *image, int memory, bool *is_plain)
{
	Elf64_Phdr segments[SEGMENT_LIMIT];
	size_t count = read_segments(memory, image->start, segments);
	enum marks_found worst = MARKS_ABSENT;
	u64 lowest = UINT64_MAX;

	*is_plain = count;
	for (size_t i = 0; i < count; i++) {
		if (segments[i].p_type == PT_LOAD)
			lowest = MIN(lowest, segments[i].p_vaddr & PAGE_MASK);
	}
	for (size_t i = 0; i < count; i++) {
		if (segments[i].p_type != PT_NOTE)
			continue;

		enum marks_found found =
			enable_by_notes(image->tid, image->start + segments[i].p_vaddr - lowest,
					&segments[i], is_plain);

		worst = MAX(worst, found);
	}
	return worst;
}

/* A library may start anywhere in an archive. Its writable segments are its last. */
static bool may_have_header(const struct process_images *process, const struct image *image)
{
	if (!image->is_readable || !image->is_private || !image->id.inode)
		return false;
	return !image->offset ||
	       (!image->is_writable && (image == process->items || image[-1].is_writable ||
					!is_same_file(&image[-1].id, &image->id)));
}

enum marks_found enable_marks(const struct process_images *process, struct hash_map *plain_files)
{
	SCOPED_FD int memory = process->count ? open_memory(process->items->tid, O_RDONLY) : -1;
	enum marks_found worst = MARKS_ABSENT;

	if (memory < 0)
		return worst;
	FOR_EACH_IMAGE (image, process) {
		u64 hash = file_id_hash(&image->id, "") + image->offset;
		bool is_plain;

		if (!may_have_header(process, image) || hash_map_find(plain_files, hash))
			continue;

		enum marks_found found = enable_image(image, memory, &is_plain);

		if (is_plain)
			hash_map_put(plain_files, hash, plain_files);
		worst = MAX(worst, found);
	}
	return worst;
}
