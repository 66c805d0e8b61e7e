/* Opens ELF files, and finds their sections. */
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/memory.h"
#include "symbol/elf/binary_state.h"

#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

static int open_below(const char *root, const char *path, int flags)
{
	struct open_how how = { .flags = OPEN_FLAGS | flags, .resolve = RESOLVE_IN_ROOT };
	int folder = open(root, O_PATH | O_CLOEXEC);

	if (folder < 0)
		return -1;

	int fd = (int)syscall(SYS_openat2, folder, path, &how, sizeof(how));

	close(folder);
	return fd;
}

int open_in_root(const char *root, const char *path, int flags)
{
	int fd = root ? open_below(root, path, flags) : open(path, OPEN_FLAGS | flags);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) || S_ISREG(status.st_mode))
		return fd;
	close(fd);
	errno = S_ISDIR(status.st_mode) ? EISDIR : ENOEXEC;
	return -1;
}

char *folder_of(const char *root, const char *path)
{
	char *folder = (root ? NULL : realpath(path, NULL)) ?: copy_string(path);
	char *slash = strrchr(folder, '/');

	if (slash) {
		*slash = '\0';
		return folder;
	}
	free(folder);
	return copy_string(".");
}

bool elf_file_open(struct elf_file *file, int fd, const char *path)
{
	if (descriptor_keep(fd) < 0)
		return false;
	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);

	if (elf_kind(elf) != ELF_K_ELF) {
		elf_end(elf);
		close(fd);
		return false;
	}
	*file = (struct elf_file){ elf, fd, copy_string(path) };
	return true;
}

void elf_file_close(struct elf_file *file)
{
	if (file->elf && !file->image)
		close(file->fd);
	elf_end(file->elf);
	free(file->path);
	free(file->image);
	if (file->unpacked)
		munmap(file->unpacked, file->unpacked_size);
	*file = (struct elf_file){ 0 };
}

Elf_Scn *section_named(Elf *elf, const char *name)
{
	size_t names;
	GElf_Shdr header;

	if (!elf || elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *found = gelf_getshdr(section, &header)
					    ? elf_strptr(elf, names, header.sh_name)
					    : NULL;

		if (found && !strcmp(found, name))
			return section;
	}
	return NULL;
}

GElf_Shdr section_header(Elf *elf, const char *name)
{
	GElf_Shdr header;

	return gelf_getshdr(section_named(elf, name), &header) ? header : (GElf_Shdr){ 0 };
}

Elf_Data *section_bytes(Elf *elf, const char *name)
{
	Elf_Data *data = elf_getdata(section_named(elf, name), NULL);

	return data && data->d_buf && data->d_size ? data : NULL;
}

Elf_Data *dwarf_section(Dwarf *dwarf, const char *name)
{
	Elf *elf = dwarf_getelf(dwarf);
	Elf_Data *data = section_bytes(elf, name);
	char split[64], compressed[64];

	if (data)
		return data;
	snprintf(split, sizeof(split), "%s.dwo", name);
	snprintf(compressed, sizeof(compressed), ".z%s", name + 1);
	return section_bytes(elf, split) ?: section_bytes(elf, compressed);
}

void section_replace(Elf_Scn *section, const void *bytes, size_t size)
{
	/* Older versions of libdw read the first, and newer ones the second. */
	Elf_Data *views[] = { elf_getdata(section, NULL), elf_rawdata(section, NULL) };

	for (size_t i = 0; i < ARRAY_SIZE(views) && views[i]; i++) {
		views[i]->d_buf = (void *)bytes;
		views[i]->d_size = size;
		views[i]->d_type = ELF_T_BYTE;
	}
}
