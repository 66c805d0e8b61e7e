#include "capture/marks/mark_modules.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>

#include "abi/mark_buffer.h"
#include "base/memory.h"
#include "base/process_maps.h"
#include "capture/marks/mark_limits.h"

#define SEGMENT_LIMIT 64
#define NOTES_SIZE_LIMIT (1U << 20)
#define PAGE_MASK (-(u64)getpagesize())

static bool read_memory(pid_t tid, u64 address, void *bytes, size_t size)
{
	errno = 0;
	return process_vm_readv(tid, &(struct iovec){ bytes, size }, 1,
				&(struct iovec){ (void *)address, size }, 1, 0) == (ssize_t)size;
}

bool process_has_bytes(pid_t pid, u64 address, u64 bytes, bool guess)
{
	pid_t tid = thread_with_memory(pid);
	u64 found;

	if (!tid)
		return false;
	if (!read_memory(tid, address, &found, sizeof(found)))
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

	if (!read_memory(tid, address, &module, sizeof(module)) || module.magic != SPOOR_MAGIC)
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
		read_memory(tid, module.buffer, &owner, sizeof(owner));
	process_vm_writev(tid, &(struct iovec){ numbers, sizeof(numbers) }, 1,
			  &(struct iovec){ place, sizeof(numbers) }, 1, 0);
	/* The owner is a thread of this spoor if the process has asked by itself meanwhile. */
	owner &= SPOOR_OWNER_MASK;
	return owner && tgkill(getpid(), (pid_t)owner, 0) ? MARKS_TAKEN : MARKS_ENABLED;
}

/* Returns the module's address, or 0. */
static u64 search_notes(pid_t tid, u64 address, const Elf64_Phdr *segment)
{
	size_t size = MIN(segment->p_filesz, NOTES_SIZE_LIMIT);
	size_t alignment = segment->p_align == 8 ? 8 : 4;
	char *notes = allocate(1, size + 1);
	u64 module = 0;

	if (!read_memory(tid, address, notes, size))
		size = 0;
	for (size_t offset = 0; !module && offset + sizeof(Elf64_Nhdr) <= size;) {
		const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + offset);
		size_t contents = roundup(offset + sizeof(*note) + note->n_namesz, alignment);

		offset = roundup(contents + note->n_descsz, alignment);
		if (offset <= size && note->n_type == SPOOR_MAGIC &&
		    note->n_descsz == sizeof(s32) && note->n_namesz == sizeof("spoor") &&
		    !memcmp(note + 1, "spoor", sizeof("spoor")))
			module = address + contents + *(const s32 *)(notes + contents);
	}
	free(notes);
	return module;
}

/* Returns their number. */
static size_t read_segments(pid_t tid, u64 start, Elf64_Phdr segments[SEGMENT_LIMIT])
{
	union {
		Elf64_Ehdr wide;
		Elf32_Ehdr narrow;
	} header;
	Elf32_Phdr narrow[SEGMENT_LIMIT];

	if (!read_memory(tid, start, &header, sizeof(header)) ||
	    memcmp(header.wide.e_ident, ELFMAG, SELFMAG) != 0)
		return 0;

	bool is_wide = header.wide.e_ident[EI_CLASS] == ELFCLASS64;
	size_t count = MIN(is_wide ? header.wide.e_phnum : header.narrow.e_phnum, SEGMENT_LIMIT);

	if (is_wide)
		return read_memory(tid, start + header.wide.e_phoff, segments,
				   count * sizeof(*segments))
			       ? count
			       : 0;
	if (!read_memory(tid, start + header.narrow.e_phoff, narrow, count * sizeof(*narrow)))
		return 0;
	for (size_t i = 0; i < count; i++)
		segments[i] = (Elf64_Phdr){ narrow[i].p_type, .p_vaddr = narrow[i].p_vaddr,
					    .p_filesz = narrow[i].p_filesz,
					    .p_align = narrow[i].p_align };
	return count;
}

/* Reads the process, not the file, which may be in another mount namespace, or replaced. */
static u64 find_module(pid_t tid, u64 start, bool *is_plain)
{
	Elf64_Phdr segments[SEGMENT_LIMIT];
	size_t count = read_segments(tid, start, segments);
	u64 lowest = UINT64_MAX, module = 0;

	*is_plain = count;
	for (size_t i = 0; i < count; i++) {
		if (segments[i].p_type == PT_LOAD)
			lowest = MIN(lowest, segments[i].p_vaddr & PAGE_MASK);
	}
	for (size_t i = 0; i < count && !module; i++) {
		if (segments[i].p_type != PT_NOTE)
			continue;
		module = search_notes(tid, start + segments[i].p_vaddr - lowest, &segments[i]);
		*is_plain &= !module && !errno;
	}
	return module;
}

static enum marks_found enable_file(pid_t tid, const struct process_map *map,
				    struct id_map *plain_files)
{
	void *identity = (void *)(map->device << 32 | map->inode >> 32 | 1ULL << 63);
	bool is_plain;

	if (plain_files && id_map_find(plain_files, map->inode) == identity)
		return MARKS_ABSENT;

	u64 module = find_module(tid, map->start, &is_plain);

	if (plain_files && is_plain)
		id_map_put(plain_files, map->inode, identity);
	return module ? enable_module(tid, module) : MARKS_ABSENT;
}

enum marks_found enable_marks(pid_t pid, struct id_map *plain_files)
{
	enum marks_found worst = MARKS_ABSENT;
	struct process_maps maps;

	process_maps_open(&maps, pid);
	for (struct process_map map; process_maps_next(&maps, &map);) {
		if (!map.is_readable || !map.is_private || map.offset || !map.inode)
			continue;

		enum marks_found found = enable_file(maps.tid, &map, plain_files);

		worst = MAX(worst, found);
	}
	process_maps_close(&maps);
	return worst;
}
