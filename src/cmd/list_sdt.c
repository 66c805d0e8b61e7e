/* spoor list sdt */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/scoped.h"
#include "capture/images/image.h"
#include "cmd/listing.h"
#include "probe/usdt/operand.h"
#include "symbol/elf/dependencies.h"
#include "symbol/elf/library.h"
#include "symbol/elf/members.h"
#include "symbol/elf/usdt_notes.h"

#define NAME_WIDTH 40
#define TYPES_SIZE 64

/* Where sites differ, as "s32|u64". */
static void add_arguments(struct buffer *line, const struct usdt_note *sites, size_t site_count)
{
	struct usdt_operand operands[USDT_ARGUMENT_LIMIT];
	char types[USDT_ARGUMENT_LIMIT][TYPES_SIZE] = { 0 };

	for (size_t site = 0; site < site_count; site++) {
		size_t count =
			usdt_operands_parse(operands, sites[site].arguments, sites[site].arch);

		for (size_t i = 0; i < count; i++) {
			size_t used = strlen(types[i]);
			char name[8];

			usdt_type_name(operands[i].type, name);
			if (!strstr(types[i], name))
				snprintf(types[i] + used, TYPES_SIZE - used, "%s%s",
					 used ? "|" : "", name);
		}
	}
	for (size_t i = 0; i < USDT_ARGUMENT_LIMIT && *types[i]; i++)
		buffer_printf(line, " arg%zu:%s", i + 1, types[i]);
}

static bool is_chosen(const char *glob, const char *event)
{
	return !glob || !fnmatch(glob, event, 0) || !fnmatch(glob, event + strlen("sdt_"), 0) ||
	       !fnmatch(glob, strchr(event, ':') + 1, 0);
}

/* Names come from a file, and must not reach a terminal as commands. */
static void print_safely(struct buffer *line)
{
	for (size_t i = 0; i < line->size; i++)
		putchar((unsigned char)line->bytes[i] < ' ' || line->bytes[i] == 0x7f
				? '?'
				: line->bytes[i]);
	putchar('\n');
}

/* Closes the binary, which may be NULL. Returns how many probes it has printed. */
static size_t list_binary(struct binary *binary, const char *glob)
{
	struct usdt_notes notes = binary ? usdt_notes_of(binary) : (struct usdt_notes){ 0 };
	SCOPED_BUFFER struct buffer line = { 0 };
	size_t listed = 0;

	for (size_t i = 0, sites; i < notes.count; i += sites) {
		const struct usdt_note *note = &notes.items[i];

		sites = usdt_site_count(&notes, i);
		line.size = 0;
		buffer_printf(&line, "sdt_%s:%s", note->provider, note->name);
		if (!is_chosen(glob, buffer_text(&line)))
			continue;
		buffer_repeat(&line, ' ', line.size < NAME_WIDTH ? NAME_WIDTH - line.size : 0);
		add_arguments(&line, note, sites);
		buffer_printf(&line, "  [%s", binary_path(binary));
		if (sites > 1)
			buffer_printf(&line, ", %zu sites", sites);
		buffer_add_text(&line, note->semaphore ? ", semaphore]" : "]");
		print_safely(&line);
		listed++;
	}
	free(notes.items);
	binary_close(binary);
	return listed;
}

static bool list_named(const struct listing *listing, size_t *listed, struct error *error)
{
	SCOPED_MEMORY char *path = library_find(
		listing->binary, &(struct library_search){ .pid = listing->pid }, error);
	struct binary *binary = path ? binary_open(path, NULL, error) : NULL;

	if (!binary)
		return false;
	*listed = list_binary(binary, listing->glob);
	return true;
}

static bool is_first_code_of_file(const struct process_images *process, const struct image *image)
{
	for (const struct image *other = process->items; other < image; other++) {
		if (other->is_executable && is_same_file(&other->id, &image->id))
			return false;
	}
	return image->is_executable;
}

/* Takes over the descriptor. */
static size_t list_mapped_file(int fd, const char *path, const char *glob)
{
	struct members members = members_in(fd, true);
	struct error ignored;
	size_t listed = 0;

	for (size_t i = 0; i < members.count; i++)
		listed += list_binary(
			binary_open_member(fd, path, &members.items[i], NULL, &ignored), glob);
	members_free(&members);
	return listed + list_binary(binary_open_descriptor(fd, path, NULL, &ignored), glob);
}

static bool list_process(const struct listing *listing, size_t *listed, struct error *error)
{
	struct process_images process = process_images_of(listing->pid);
	struct file_id id;

	if (!process.readable)
		return FAIL(error, "cannot look into process %d: %s", listing->pid,
			    errno == ENOENT ? "no such process; find its id with ps or pgrep"
					    : "permission denied; run spoor as root (sudo)");
	for (const struct image *image = process.items; image < process.items + process.count;
	     image++) {
		int fd = is_first_code_of_file(&process, image)
				 ? image_open(image, &(struct file_identifier){ 0 }, &id)
				 : -1;

		if (fd >= 0)
			*listed += list_mapped_file(fd, image->path, listing->glob);
	}
	process_images_free(&process);
	return true;
}

static bool list_well_known(const struct listing *listing, size_t *listed, struct error *error)
{
	struct path_list files = well_known_files();

	for (size_t i = 0; i < files.count; i++)
		*listed += list_binary(binary_open(files.paths[i], NULL, error), listing->glob);
	path_list_free(&files);
	return true;
}

bool list_sdt(const struct listing *listing, struct error *error)
{
	size_t listed = 0;

	if (!(listing->binary ? list_named
	      : listing->pid  ? list_process
			      : list_well_known)(listing, &listed, error))
		return false;
	if (!listed && listing->glob)
		return FAIL(error, "no USDT probe matches '%s'; leave it out to see them all",
			    listing->glob);
	if (!listed)
		fprintf(stderr, "spoor: no USDT probes in %s\n",
			listing->binary
				?: listing->pid ? "the process"
						: "the well-known files");
	return true;
}
