/* The index of a .dwp package, and the directory of an archive. */
#include <stdlib.h>

#include "base/memory.h"
#include "fuzz.h"
#include "symbol/elf/archive.h"
#include "symbol/elf/section_image.h"
#include "symbol/elf/split/split_file.h"

static void require_within(const struct split_list *list, const u8 *bytes, size_t size)
{
	for (size_t i = 0; i < list->count; i++) {
		for (size_t j = 0; j < PART_COUNT; j++) {
			struct cursor part = list->items[i].parts[j];

			REQUIRE(!cursor_left(&part) ||
				(part.next >= bytes && part.end <= bytes + size));
		}
	}
}

/* The input is every section. Without the indexes, which come last, it is a .dwo file. */
static void run_package(const u8 *bytes, size_t size)
{
	struct section_view views[PART_COUNT + 2] = {
		[PART_COUNT] = { ".debug_cu_index", bytes, size },
		{ ".debug_tu_index", bytes, size },
	};

	for (size_t i = 0; i < PART_COUNT; i++)
		views[i] = (struct section_view){ split_section_names[i], bytes, size };
	for (size_t count = PART_COUNT; count <= ARRAY_SIZE(views); count += 2) {
		struct split_list list = { 0 };
		struct elf_file file;

		REQUIRE(elf_file_around(&file, ELFCLASS64, views, count));
		split_file_list(file.elf, false, &list);
		split_file_list(file.elf, true, &list);
		require_within(&list, bytes, size);
		elf_file_close(&file);
		free(list.items);
	}
}

static void run_archive(const u8 *bytes, size_t size)
{
	struct members members = archive_list(cursor_over(bytes, size));

	for (const struct member *each = members.items; each < members.items + members.count;
	     each++)
		REQUIRE(each->name && each->start <= size && each->size <= size - each->start);
	members_free(&members);
}

const struct target package_target = { "package", run_package };
const struct target archive_target = { "archive", run_archive };
