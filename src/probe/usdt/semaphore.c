#include "probe/usdt/semaphore.h"

#include <unistd.h>

/* Returns where an earlier writable segment maps that offset's page too, or 0. */
static uint64_t earlier_copy_of(const struct binary *binary, uint64_t semaphore)
{
	uint64_t offset = semaphore - binary_start(binary);
	uint64_t page = offset - offset % getpagesize();
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(binary_elf(binary), i, &segment); i++) {
		uint64_t end = segment.p_offset + segment.p_filesz;

		if (segment.p_type == PT_LOAD && segment.p_flags & PF_W && end <= offset &&
		    end > page)
			return segment.p_vaddr - segment.p_offset + page;
	}
	return 0;
}

/* Of static programs, only those with glibc do that, and its start-up code brings the note. */
static bool is_protected_once_loaded(const struct binary *binary, uint64_t page)
{
	GElf_Phdr segment;

	if (binary_is_program(binary) && !segment_of_type(binary, PT_INTERP, &segment) &&
	    !section_named(binary_elf(binary), ".note.ABI-tag"))
		return false;
	return segment_of_type(binary, PT_GNU_RELRO, &segment) &&
	       segment.p_vaddr + segment.p_memsz >= page + getpagesize();
}

const char *count_semaphore(struct breakpoint *breakpoint, const struct binary *binary,
			    uint64_t address)
{
	uint64_t offset;

	if (address % sizeof(u16) || !binary_offset_of(binary, address, &offset))
		return "which is not in the .probes section";

	uint64_t copy = earlier_copy_of(binary, offset);

	breakpoint->semaphore = offset;
	breakpoint->is_semaphore_mapped_twice = copy;
	if (copy && !is_protected_once_loaded(binary, copy))
		return "whose page stays writable in two segments; link with -z separate-loadable-segments";
	return NULL;
}
