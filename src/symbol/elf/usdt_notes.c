#include "symbol/elf/usdt_notes.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "symbol/code/machine_code.h"

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE 3

struct reader {
	const char *next;
	const char *end;
	size_t word_size;
};

static bool read_word(struct reader *reader, uint64_t *word)
{
	if ((size_t)(reader->end - reader->next) < reader->word_size)
		return false;
	*word = 0;
	memcpy(word, reader->next, reader->word_size);
	reader->next += reader->word_size;
	return true;
}

static bool read_text(struct reader *reader, const char **text)
{
	const char *end = memchr(reader->next, '\0', reader->end - reader->next);

	if (!end)
		return false;
	*text = reader->next;
	reader->next = end + 1;
	return true;
}

/* Prelinking moves the code and `base`, and leaves the notes as they were. */
static bool read_note(struct reader *reader, uint64_t base, struct usdt_note *note)
{
	uint64_t linked_base;

	if (!read_word(reader, &note->address) || !read_word(reader, &linked_base) ||
	    !read_word(reader, &note->semaphore) || !read_text(reader, &note->provider) ||
	    !read_text(reader, &note->name) || !read_text(reader, &note->arguments) ||
	    !note->address)
		return false;
	if (base && linked_base) {
		note->address += base - linked_base;
		note->semaphore += note->semaphore ? base - linked_base : 0;
	}
	return true;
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

static uint64_t base_address(Elf *elf)
{
	Elf_Scn *section = section_named(elf, ".stapsdt.base");
	GElf_Shdr header;

	return section && gelf_getshdr(section, &header) ? header.sh_addr : 0;
}

struct usdt_notes usdt_notes_of(const struct binary *binary)
{
	Elf *elf = binary_elf(binary);
	Elf_Scn *section = section_named(elf, ".note.stapsdt");
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	struct usdt_notes notes = { 0 };
	size_t owner, description;
	GElf_Nhdr header;

	if (!data || !data->d_buf)
		return notes;

	const char *bytes = data->d_buf;
	uint64_t base = base_address(elf);

	for (size_t at = 0; (at = gelf_getnote(data, at, &header, &owner, &description));) {
		struct reader reader = { bytes + description, bytes + description + header.n_descsz,
					 gelf_getclass(elf) == ELFCLASS64 ? 8 : 4 };
		struct usdt_note note = { .is_arm64 = binary_is_arm64(binary) };

		if (header.n_type == NOTE_TYPE && header.n_namesz == sizeof(NOTE_OWNER) &&
		    !memcmp(bytes + owner, NOTE_OWNER, sizeof(NOTE_OWNER)) &&
		    read_note(&reader, base, &note) && address_is_code(binary, note.address))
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
