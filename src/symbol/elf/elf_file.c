/* Opens ELF files, and finds their sections. */
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/memory.h"
#include "base/scoped.h"
#include "symbol/elf/binary_state.h"
#include "symbol/elf/missing_sections.h"

#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

#define SET_SECTION_TABLE(bits, bytes, offset, count)                   \
	do {                                                            \
		Elf##bits##_Ehdr *edited = (Elf##bits##_Ehdr *)(bytes); \
		edited->e_shoff = (offset);                             \
		edited->e_shentsize = sizeof(Elf##bits##_Shdr);         \
		edited->e_shnum = (count);                              \
		edited->e_shstrndx = 1;                                 \
	} while (0)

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

static bool is_file(const char *root, const char *path)
{
	SCOPED_FD int fd = open_in_root(root, path, 0);

	return fd >= 0 || errno == EACCES;
}

size_t archive_path_length(const char *root, const char *path)
{
	for (const char *end = path; (end = strstr(end, MEMBER_SEPARATOR)); end++) {
		SCOPED_MEMORY char *archive = format_string("%.*s", (int)(end - path), path);

		if (is_file(root, archive))
			return is_file(root, path) ? 0 : end - path;
	}
	return 0;
}

char *folder_of(const char *root, const char *path)
{
	size_t length = archive_path_length(root, path) ?: strlen(path);
	SCOPED_MEMORY char *file = format_string("%.*s", (int)length, path);
	char *folder = (root ? NULL : realpath(file, NULL)) ?: copy_string(file);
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

/* With `extra` bytes after it. It is writable as libelf edits headers, and gets no breakpoints. */
static char *map_part(struct elf_file *file, uint64_t size, size_t extra)
{
	const int access = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_NORESERVE;
	size_t before = file->start % getpagesize(), room = before + size + extra;
	char *memory = mmap(NULL, room, access, flags | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return NULL;
	if (mmap(memory, before + size, access, flags | MAP_FIXED, file->fd,
		 (off_t)(file->start - before)) == MAP_FAILED) {
		munmap(memory, room);
		return NULL;
	}
	if (file->mapping)
		munmap(file->mapping, file->mapping_size);
	file->mapping = memory;
	file->mapping_size = room;
	return memory + before;
}

void elf_file_add_sections(struct elf_file *file)
{
	SCOPED_BUFFER struct buffer table = { 0 };
	GElf_Ehdr header;
	size_t size = 0;

	if (elf_nextscn(file->elf, NULL) || !gelf_getehdr(file->elf, &header) ||
	    !elf_rawfile(file->elf, &size) || header.e_ident[EI_DATA] != ELFDATA2LSB)
		return;

	size_t offset = roundup(size, getpagesize());
	size_t count = describe_missing_sections(&table, file->elf, offset);
	char *bytes = map_part(file, size, offset - size + table.size);

	if (!bytes)
		return;
	file->lacks_sections = true;
	file->is_cut_short = header.e_shoff && header.e_shnum;
	memcpy(bytes + offset, table.bytes, table.size);
	if (header.e_ident[EI_CLASS] == ELFCLASS32)
		SET_SECTION_TABLE(32, bytes, offset, count);
	else
		SET_SECTION_TABLE(64, bytes, offset, count);
	elf_end(file->elf);
	file->elf = elf_memory(bytes, offset + table.size);
}

bool elf_file_open_part(struct elf_file *file, int fd, const char *path, uint64_t start,
			uint64_t size)
{
	if (descriptor_keep(fd) < 0)
		return false;
	elf_version(EV_CURRENT);
	*file = (struct elf_file){ NULL, fd, copy_string(path), .start = start };
	file->elf = elf_memory(map_part(file, size, 0), size);
	if (elf_kind(file->elf) == ELF_K_ELF)
		elf_file_add_sections(file);
	if (elf_kind(file->elf) == ELF_K_ELF)
		return true;
	elf_file_close(file);
	return false;
}

void elf_file_close(struct elf_file *file)
{
	if (file->path && !file->image)
		close(file->fd);
	elf_end(file->elf);
	free(file->path);
	free(file->image);
	if (file->mapping)
		munmap(file->mapping, file->mapping_size);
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

const char *next_dynamic_string(Elf *elf, int64_t tag, int *position)
{
	Elf_Data *entries = section_bytes(elf, ".dynamic");
	size_t strings = section_header(elf, ".dynamic").sh_link;

	for (GElf_Dyn entry; gelf_getdyn(entries, (*position)++, &entry);) {
		const char *text =
			entry.d_tag == tag ? elf_strptr(elf, strings, entry.d_un.d_val) : NULL;

		if (text)
			return text;
	}
	return NULL;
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
