#include "symbol/elf/section_image.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/scoped.h"
#include "symbol/elf/missing_sections.h"

#define OWN_SECTIONS 2 /* the null section, and that of the names */

#define FILE_HEADER(bits, count)                                                                   \
	{                                                                                          \
		{ ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS##bits, ELFDATA2LSB, EV_CURRENT },   \
			ET_REL, EM_NONE, EV_CURRENT,                                               \
			.e_shoff = sizeof(Elf##bits##_Ehdr), .e_ehsize = sizeof(Elf##bits##_Ehdr), \
			.e_shentsize = sizeof(Elf##bits##_Shdr), .e_shnum = (count),               \
			.e_shstrndx = 1                                                            \
	}

/* All that comes before the sections' bytes, which follow in order unless `are_empty`. */
static struct buffer headers_for(int class, const struct section_view *sections, size_t count,
				 bool are_empty)
{
	Elf32_Ehdr narrow = FILE_HEADER(32, count + OWN_SECTIONS);
	Elf64_Ehdr wide = FILE_HEADER(64, count + OWN_SECTIONS);
	SCOPED_BUFFER struct buffer names = { 0 };
	struct buffer image = { 0 };

	buffer_add_char(&names, '\0');
	for (size_t i = 0; i < count; i++)
		buffer_add(&names, sections[i].name, strlen(sections[i].name) + 1);
	if (class == ELFCLASS32)
		buffer_add(&image, &narrow, sizeof(narrow));
	else
		buffer_add(&image, &wide, sizeof(wide));

	Elf64_Shdr header = { 0, SHT_STRTAB, .sh_size = names.size };

	add_section_header(&image, class, (Elf64_Shdr){ 0 });
	header.sh_offset = image.size + (count + 1) * (class == ELFCLASS32 ? narrow.e_shentsize
									   : wide.e_shentsize);
	add_section_header(&image, class, header);
	for (size_t i = 0, name = 1; i < count; name += strlen(sections[i++].name) + 1) {
		header = (Elf64_Shdr){ name, SHT_PROGBITS,
				       .sh_offset = header.sh_offset + header.sh_size,
				       are_empty ? 0 : sections[i].size };
		add_section_header(&image, class, header);
	}
	buffer_add(&image, names.bytes, names.size);
	return image;
}

bool elf_file_around(struct elf_file *file, int class, const struct section_view *sections,
		     size_t count)
{
	struct buffer image = headers_for(class, sections, count, true);

	elf_version(EV_CURRENT);
	*file = (struct elf_file){ elf_memory(image.bytes, image.size), -1, NULL, image.bytes };
	for (size_t i = 0; file->elf && i < count; i++)
		section_replace(elf_getscn(file->elf, OWN_SECTIONS + i), sections[i].bytes,
				sections[i].size);
	return file->elf;
}

/* 'ulimit -f' holds for a memfd too, and the kernel enforces it with a signal. */
static bool may_write_file(size_t size, const struct section_view *sections, size_t count)
{
	struct rlimit limit;

	for (size_t i = 0; i < count; i++)
		size += sections[i].size;
	if (getrlimit(RLIMIT_FSIZE, &limit) || size <= limit.rlim_cur)
		return true;
	errno = EFBIG;
	return false;
}

int elf_memfd_with(int class, const struct section_view *sections, size_t count)
{
	SCOPED_BUFFER struct buffer headers = headers_for(class, sections, count, false);
	int fd = may_write_file(headers.size, sections, count)
			 ? memfd_create("sections", MFD_CLOEXEC)
			 : -1;
	bool ok = fd >= 0 && write(fd, headers.bytes, headers.size) == (ssize_t)headers.size;
	size_t end = headers.size;

	for (const struct section_view *each = sections; ok && each < sections + count; each++) {
		ok = !each->bytes ||
		     pwrite(fd, each->bytes, each->size, (off_t)end) == (ssize_t)each->size;
		end += each->size;
	}
	if (ok && !ftruncate(fd, (off_t)end))
		return fd;
	release_fd(&fd);
	return -1;
}
