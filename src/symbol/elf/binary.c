#include "symbol/elf/binary.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/scoped.h"
#include "symbol/elf/binary_state.h"
#include "symbol/elf/members.h"
#include "symbol/elf/split/split_units.h"

static void add_segment(struct binary *binary, struct segment segment)
{
	size_t file_size = 0;

	elf_rawfile(binary_elf(binary), &file_size);
	segment.size = MIN(segment.size, file_size - MIN(file_size, segment.offset));
	if (segment.size)
		ARENA_APPEND(&binary->arena, binary->segments, binary->segment_count, segment);
}

static void read_segments(struct binary *binary)
{
	Elf *elf = binary_elf(binary);
	GElf_Phdr program;
	GElf_Shdr header;

	for (int i = 0; gelf_getphdr(elf, i, &program); i++) {
		if (program.p_type == PT_LOAD)
			add_segment(binary,
				    (struct segment){ program.p_vaddr, program.p_offset,
						      program.p_filesz, program.p_flags & PF_X });
	}
	for (Elf_Scn *section = NULL; binary->module && (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_ALLOC &&
		    header.sh_type != SHT_NOBITS)
			add_segment(binary, (struct segment){ header.sh_addr, header.sh_offset,
							      header.sh_size,
							      header.sh_flags & SHF_EXECINSTR });
	}
}

/* A module's sections all start at 0, and its debug information is not yet relocated. */
static bool lay_out_module(struct binary *binary)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = dwfl_standard_find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	GElf_Addr bias;

	binary->relocator = dwfl_begin(&callbacks);
	binary->module = dwfl_report_offline(binary->relocator, "", binary->file.path,
					     fcntl(binary->file.fd, F_DUPFD_CLOEXEC, 0));
	return binary->module && !dwfl_report_end(binary->relocator, NULL, NULL) &&
	       dwfl_module_getelf(binary->module, &bias);
}

static struct binary *finish_opening(struct binary *binary, struct error *error)
{
	if (!gelf_getehdr(binary->file.elf, &binary->header) ||
	    (binary->header.e_type == ET_REL && !lay_out_module(binary))) {
		error_set(error, "%s is a damaged ELF file; build or install it again",
			  binary->file.path);
		binary_close(binary);
		return NULL;
	}
	binary->arch = arch_of_elf(binary->header.e_machine) ?: &arch_x86_64;
	read_segments(binary);
	return binary;
}

static struct binary *binary_of_file(struct elf_file file, const char *root, struct error *error)
{
	struct binary *binary = allocate(1, sizeof(*binary));

	binary->file = file;
	binary->root = root && *root ? copy_string(root) : NULL;
	return finish_opening(binary, error);
}

struct binary *binary_open_descriptor(int fd, const char *path, const char *root,
				      struct error *error)
{
	struct elf_file file;
	char magic[2] = { 0 };
	bool is_script = pread(fd, magic, sizeof(magic), 0) > 0 && !memcmp(magic, "#!", 2);

	if (!elf_file_open(&file, fd, path)) {
		error_set(error, "%s is %s", path,
			  is_script ? "a script, not an ELF file; name its interpreter instead"
				    : "not an ELF program or library, or is damaged");
		return NULL;
	}
	elf_file_add_sections(&file);
	return binary_of_file(file, root, error);
}

struct binary *binary_open_member(int fd, const char *archive, const struct member *member,
				  const char *root, struct error *error)
{
	SCOPED_MEMORY char *path = format_string("%s" MEMBER_SEPARATOR "%s", archive, member->name);
	struct elf_file file;

	if (!elf_file_open_part(&file, fcntl(fd, F_DUPFD_CLOEXEC, 0), path, member->start,
				member->size)) {
		error_set(error, "%s is not an ELF program or library, or is damaged", path);
		return NULL;
	}

	struct binary *binary = binary_of_file(file, root, error);

	if (binary)
		binary->archive = arena_format(&binary->arena, "%s", archive);
	return binary;
}

struct binary *binary_open_memory(const char *name, const void *bytes, size_t size,
				  struct error *error)
{
	struct binary *binary = allocate(1, sizeof(*binary));
	char *image = memcpy(allocate(size + 1, 1), bytes, size);

	elf_version(EV_CURRENT);
	binary->file = (struct elf_file){ elf_memory(image, size), -1, copy_string(name), image };
	return finish_opening(binary, error);
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;

	split_units_free(binary->split_units);
	dwarf_cfi_end(binary->exception_frames);
	hash_map_free_with(&binary->code_indexes, free);
	hash_map_free_with(&binary->callees, free);
	hash_map_free(&binary->function_ranges);
	hash_map_free(&binary->first_named);
	arena_free(&binary->arena);
	free(binary->code_symbols);
	free(binary->symbols);
	if (binary->relocator)
		dwfl_end(binary->relocator);
	else
		dwarf_end(binary->dwarf);
	dwarf_end(binary->shared_dwarf);
	elf_file_close(&binary->go_file);
	elf_file_close(&binary->mini_file);
	elf_file_close(&binary->shared_file);
	elf_file_close(&binary->debug_file);
	elf_file_close(&binary->file);
	free(binary->root);
	free(binary);
}

const char *binary_path(const struct binary *binary)
{
	return binary->file.path;
}

const char *binary_file_path(const struct binary *binary)
{
	return binary->archive ?: binary->file.path;
}

uint64_t binary_start(const struct binary *binary)
{
	return binary->file.start;
}

void binary_set_alias(struct binary *binary, const char *path)
{
	binary->alias = arena_format(&binary->arena, "%s", path);
}

int binary_descriptor(const struct binary *binary)
{
	return binary->file.fd;
}

Elf *binary_elf(const struct binary *binary)
{
	GElf_Addr bias;

	return binary->module ? dwfl_module_getelf(binary->module, &bias) : binary->file.elf;
}

const GElf_Ehdr *binary_header(const struct binary *binary)
{
	return &binary->header;
}

const struct arch *binary_arch(const struct binary *binary)
{
	return binary->arch;
}

bool binary_has_known_arch(const struct binary *binary)
{
	return binary->arch->elf_machine == binary->header.e_machine;
}

size_t binary_build_id(const struct binary *binary, const uint8_t **id)
{
	ssize_t size = dwelf_elf_gnu_build_id(binary->file.elf, (const void **)id);

	return size > 0 ? size : 0;
}

static const struct segment *segment_at(const struct binary *binary, uint64_t address)
{
	for (size_t i = 0; i < binary->segment_count; i++) {
		if (address - binary->segments[i].address < binary->segments[i].size)
			return &binary->segments[i];
	}
	return NULL;
}

bool binary_offset_of(const struct binary *binary, uint64_t address, uint64_t *file_offset)
{
	const struct segment *segment = segment_at(binary, address);

	if (segment)
		*file_offset = address - segment->address + segment->offset + binary->file.start;
	return segment;
}

bool binary_address_of(const struct binary *binary, uint64_t file_offset, uint64_t *address)
{
	file_offset -= binary->file.start;
	for (size_t i = 0; i < binary->segment_count; i++) {
		const struct segment *segment = &binary->segments[i];

		if (file_offset - segment->offset < segment->size) {
			*address = file_offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, size_t *size)
{
	const struct segment *segment = segment_at(binary, address);
	const uint8_t *file = (const uint8_t *)elf_rawfile(binary_elf(binary), NULL);

	if (!segment || !file)
		return NULL;
	*size = segment->size - (address - segment->address);
	return file + segment->offset + (address - segment->address);
}

bool binary_read(const struct binary *binary, uint64_t address, void *into, size_t size)
{
	size_t available;
	const uint8_t *bytes = binary_bytes(binary, address, &available);

	if (!bytes || available < size)
		return false;
	memcpy(into, bytes, size);
	return true;
}

bool segment_of_type(const struct binary *binary, uint32_t type, GElf_Phdr *segment)
{
	for (int i = 0; gelf_getphdr(binary_elf(binary), i, segment); i++) {
		if (segment->p_type == type)
			return true;
	}
	return false;
}

bool binary_has_code_at(const struct binary *binary, uint64_t address)
{
	const struct segment *segment = segment_at(binary, address);

	return segment && segment->is_code && address >= binary->header.e_ehsize;
}

bool binary_is_program(const struct binary *binary)
{
	Elf_Data *data = elf_getdata(section_named(binary_elf(binary), ".dynamic"), NULL);
	GElf_Dyn item;

	for (int i = 0; data && gelf_getdyn(data, i, &item); i++) {
		if (item.d_tag == DT_DEBUG ||
		    (item.d_tag == DT_FLAGS_1 && item.d_un.d_val & DF_1_PIE))
			return true;
	}
	return binary_header(binary)->e_type == ET_EXEC;
}
