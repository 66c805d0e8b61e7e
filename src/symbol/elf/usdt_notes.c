#include "symbol/elf/usdt_notes.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "symbol/cursor.h"

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE 3

/* Prelinking moves the code and `base`, and leaves the notes as they were. */
static bool read_note(struct cursor bytes, size_t word, uint64_t base, struct usdt_note *note)
{
	note->address = cursor_number(&bytes, word);

	uint64_t linked_base = cursor_number(&bytes, word);

	note->semaphore = cursor_number(&bytes, word);
	note->provider = cursor_text(&bytes);
	note->name = cursor_text(&bytes);
	note->arguments = cursor_text(&bytes);
	if (note->address && base && linked_base) {
		note->address += base - linked_base;
		note->semaphore += note->semaphore ? base - linked_base : 0;
	}
	return !bytes.overrun && note->address;
}

static int compare_names(const struct usdt_note *a, const struct usdt_note *b)
{
	return strcmp(a->provider, b->provider) ?: strcmp(a->name, b->name);
}

static int compare_notes(const void *left, const void *right)
{
	const struct usdt_note *a = left, *b = right;

	return compare_names(a, b) ?: (a->address > b->address) - (a->address < b->address);
}

struct usdt_notes usdt_notes_of(const struct binary *binary)
{
	Elf *elf = binary_elf(binary);
	Elf_Data *data = section_bytes(elf, ".note.stapsdt");
	struct usdt_notes notes = { 0 };
	size_t owner, description;
	GElf_Nhdr header;

	if (!data)
		return notes;

	const char *bytes = data->d_buf;
	uint64_t base = section_header(elf, ".stapsdt.base").sh_addr;

	for (size_t at = 0; (at = gelf_getnote(data, at, &header, &owner, &description));) {
		struct usdt_note note = { .arch = binary_arch(binary) };

		if (header.n_type == NOTE_TYPE && header.n_namesz == sizeof(NOTE_OWNER) &&
		    !memcmp(bytes + owner, NOTE_OWNER, sizeof(NOTE_OWNER)) &&
		    read_note(cursor_over(bytes + description, header.n_descsz),
			      gelf_getclass(elf) == ELFCLASS64 ? 8 : 4, base, &note) &&
		    binary_has_code_at(binary, note.address))
			APPEND(notes.items, notes.count, note);
	}
	if (notes.count)
		qsort(notes.items, notes.count, sizeof(*notes.items), compare_notes);
	return notes;
}

size_t usdt_site_count(const struct usdt_notes *notes, size_t first)
{
	size_t end = first + 1;

	while (end < notes->count && !compare_names(&notes->items[first], &notes->items[end]))
		end++;
	return end - first;
}
