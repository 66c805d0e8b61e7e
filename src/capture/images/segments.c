#include "capture/images/segments.h"

#include <stdbool.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

static bool read_exactly(int fd, u64 offset, void *bytes, size_t size)
{
	return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

size_t read_segments(int fd, u64 start, Elf64_Phdr segments[SEGMENT_LIMIT])
{
	union {
		Elf64_Ehdr wide;
		Elf32_Ehdr narrow;
	} header;
	Elf32_Phdr narrow[SEGMENT_LIMIT];

	if (!read_exactly(fd, start, &header, sizeof(header)) ||
	    memcmp(header.wide.e_ident, ELFMAG, SELFMAG) != 0)
		return 0;

	bool is_wide = header.wide.e_ident[EI_CLASS] == ELFCLASS64;
	size_t count = MIN(is_wide ? header.wide.e_phnum : header.narrow.e_phnum, SEGMENT_LIMIT);

	if (is_wide)
		return read_exactly(fd, start + header.wide.e_phoff, segments,
				    count * sizeof(*segments))
			       ? count
			       : 0;
	if (!read_exactly(fd, start + header.narrow.e_phoff, narrow, count * sizeof(*narrow)))
		return 0;
	for (size_t i = 0; i < count; i++)
		segments[i] = (Elf64_Phdr){ narrow[i].p_type,
					    narrow[i].p_flags,
					    narrow[i].p_offset,
					    narrow[i].p_vaddr,
					    .p_filesz = narrow[i].p_filesz,
					    .p_align = narrow[i].p_align };
	return count;
}
