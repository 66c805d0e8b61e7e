#include "symbol/elf/members.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "base/text.h"
#include "symbol/elf/binary_state.h"

#define SMALLEST_PAGE 4096

/* How far spoor looks, unasked, for an ELF file that no directory names. */
#define SEARCH_LIMIT (256 << 20)

static u64 size_of(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? 0 : status.st_size;
}

/* A shared mapping gets no breakpoints. */
static struct members directory_of(int fd)
{
	size_t size = size_of(fd);
	void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

	if (bytes == MAP_FAILED)
		return (struct members){ 0 };

	struct members members = archive_list(cursor_over(bytes, size));

	munmap(bytes, size);
	return members;
}

bool starts_elf(int fd, u64 offset)
{
	char magic[SELFMAG];

	return pread(fd, magic, SELFMAG, (off_t)offset) == SELFMAG &&
	       !memcmp(magic, ELFMAG, SELFMAG);
}

bool follows_elf_header(int fd, u64 offset)
{
	for (u64 back = offset % SMALLEST_PAGE; back <= MIN(offset, SEARCH_LIMIT);
	     back += SMALLEST_PAGE) {
		if (starts_elf(fd, offset - back))
			return true;
	}
	return false;
}

static bool can_be_mapped(int fd, const struct member *member)
{
	return !member->is_compressed && !(member->start % SMALLEST_PAGE) &&
	       starts_elf(fd, member->start);
}

static bool open_part(struct elf_file *file, int fd, u64 start)
{
	return elf_file_open_part(file, fcntl(fd, F_DUPFD_CLOEXEC, 0), "", start,
				  size_of(fd) - start);
}

/* Where it ends does not matter. */
static struct member unlisted_member(int fd, const struct elf_file *file)
{
	const char *soname = next_dynamic_string(file->elf, DT_SONAME, &(int){ 0 });

	return (struct member){ format_string("%#llx%s%s", (u64)file->start, soname ? "/" : "",
					      soname ? basename(soname) : ""),
				file->start, size_of(fd) - file->start };
}

static void add_unlisted(struct members *members, int fd, u64 start, u64 end)
{
	struct elf_file file;

	for (start = roundup(start, SMALLEST_PAGE); start < end; start += SMALLEST_PAGE) {
		if (!starts_elf(fd, start) || !open_part(&file, fd, start))
			continue;
		APPEND(members->items, members->count, unlisted_member(fd, &file));
		elf_file_close(&file);
	}
}

static bool ends_in_name(const char *path, const char *name)
{
	size_t skipped = strlen(path) - strlen(name);

	return strlen(path) >= strlen(name) && !strcmp(path + skipped, name) &&
	       (!skipped || path[skipped - 1] == '/');
}

/* Of several with just that name, the last counts, as when they are unpacked. */
static const struct member *choose(const struct members *members, const char *name,
				   const struct member **rival)
{
	const struct member *chosen = NULL;

	for (size_t i = members->count; i--;) {
		const struct member *member = &members->items[i];

		if (!strcmp(member->name, name)) {
			*rival = NULL;
			return member;
		}
		if (ends_in_name(member->name, name) && chosen)
			*rival = member;
		else if (ends_in_name(member->name, name))
			chosen = member;
	}
	return chosen;
}

static bool explain_absence(const struct members *members, int fd, const char *archive,
			    const char *name, struct error *error)
{
	SCOPED_BUFFER struct buffer others = { 0 };

	for (size_t i = 0; i < members->count && others.size < 200; i++) {
		if (can_be_mapped(fd, &members->items[i]))
			buffer_printf(&others, "%s%s", others.size ? ", " : "; it has ",
				      members->items[i].name);
	}
	if (members->count)
		return FAIL(error, "%s has no member '%s'%s", archive, name, buffer_text(&others));
	return FAIL(
		error,
		"%s is no zip or uncompressed tar file, and no ELF file starts at a page boundary in it; probe the copy that the program unpacks, by its short name",
		archive);
}

static bool check_member(const struct member *member, int fd, const char *archive,
			 struct error *error)
{
	static const char instead[] =
		"so a program cannot map it from there; probe the copy that it unpacks, by its short name";

	if (member->is_compressed)
		return FAIL(error, "%s is compressed in %s, %s", member->name, archive, instead);
	if (!starts_elf(fd, member->start))
		return FAIL(error, "%s in %s is not an ELF program or library", member->name,
			    archive);
	return !(member->start % SMALLEST_PAGE) ||
	       FAIL(error, "%s does not start at a page boundary in %s, %s", member->name, archive,
		    instead);
}

bool member_named(struct member *found, int fd, const char *archive, const char *name,
		  struct error *error)
{
	struct members members = directory_of(fd);
	const struct member *rival = NULL, *member = choose(&members, name, &rival);
	u64 offset = starts_with(name, "0x") ? strtoull(name, NULL, 16) : 0;
	size_t listed = members.count;

	if (!member && offset && offset < size_of(fd)) {
		add_unlisted(&members, fd, offset, offset + 1);
		member = members.count > listed ? &members.items[listed] : NULL;
	}
	if (!member && !listed) {
		add_unlisted(&members, fd, 1, size_of(fd));
		member = choose(&members, name, &rival);
	}

	bool ok = !member ? explain_absence(&members, fd, archive, name, error)
		  : rival ? FAIL(error, "'%s' in %s may be %s or %s; give all of its name", name,
				 archive, rival->name, member->name)
			  : check_member(member, fd, archive, error);

	if (ok) {
		*found = *member;
		found->name = copy_string(member->name);
	}
	members_free(&members);
	return ok;
}

/* Of the ELF file at the start, or 1 if there is none. */
static u64 end_of_first(int fd)
{
	struct elf_file file;
	GElf_Shdr section;
	GElf_Ehdr header;
	u64 end = 1;

	if (!elf_file_open(&file, fcntl(fd, F_DUPFD_CLOEXEC, 0), ""))
		return end;
	if (gelf_getehdr(file.elf, &header))
		end = MAX(end, header.e_shoff + (u64)header.e_shnum * header.e_shentsize);
	for (Elf_Scn *each = NULL; (each = elf_nextscn(file.elf, each));) {
		if (gelf_getshdr(each, &section) && section.sh_type != SHT_NOBITS)
			end = MAX(end, section.sh_offset + section.sh_size);
	}
	elf_file_close(&file);
	return end;
}

struct members members_in(int fd, bool searches)
{
	u64 start = end_of_first(fd), size = size_of(fd);
	struct members listed = start < size ? directory_of(fd) : (struct members){ 0 };
	struct members members = { 0 };

	for (size_t i = 0; i < listed.count; i++) {
		if (!can_be_mapped(fd, &listed.items[i]))
			continue;
		APPEND(members.items, members.count, listed.items[i]);
		listed.items[i].name = NULL;
	}
	if (searches && !listed.count && start < size)
		add_unlisted(&members, fd, start, MIN(size, start + SEARCH_LIMIT));
	members_free(&listed);
	return members;
}

bool elf_has_code_at_offset(Elf *elf, u64 offset)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
		    offset - header.sh_offset < header.sh_size)
			return true;
	}
	return false;
}

static bool unlisted_member_at(struct member *found, struct member_search *search, int fd,
			       u64 offset)
{
	u64 page = offset - offset % SMALLEST_PAGE, end = page + SMALLEST_PAGE;
	bool is_barren = true, has_code = false;
	struct elf_file file;

	for (; page && !has_code && offset - page < SEARCH_LIMIT; page -= SMALLEST_PAGE) {
		if (page >= search->barren_start && page < search->barren_end) {
			end = MAX(end, search->barren_end);
			page = search->barren_start;
		} else if (starts_elf(fd, page) && open_part(&file, fd, page)) {
			is_barren = false;
			has_code = elf_has_code_at_offset(file.elf, offset - page);
			if (has_code)
				*found = unlisted_member(fd, &file);
			elf_file_close(&file);
		}
	}
	if (is_barren) {
		/* Such a file, as a JIT compiler's, is no bundle, and is not searched again. */
		bool has_other_format = !starts_elf(fd, 0);

		search->barren_start = (has_other_format ? 0 : page) + SMALLEST_PAGE;
		search->barren_end = has_other_format ? UINT64_MAX : end;
	}
	return has_code;
}

bool member_at(struct member *found, struct member_search *search, int fd, u64 offset)
{
	if (!search->has_directory)
		search->directory = directory_of(fd);
	search->has_directory = true;
	for (size_t i = 0; i < search->directory.count; i++) {
		const struct member *member = &search->directory.items[i];

		if (offset - member->start < member->size && can_be_mapped(fd, member)) {
			*found = *member;
			found->name = copy_string(member->name);
			return true;
		}
	}
	return unlisted_member_at(found, search, fd, offset);
}
