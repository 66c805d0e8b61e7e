#include "capture/uprobes/copied_code.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"
#include "base/proc_ids.h"
#include "base/scoped.h"

#define WINDOW_SIZE ((u64)256 << 10)
#define PAGEMAP_BATCH 512
#define PAGE_IS_PRESENT_OR_SWAPPED (3ULL << 62)

/* How many bytes around a breakpoint must be those of a site, padding not counted. */
#define MATCHING_BYTES 8
#define MATCHING_BYTES_ANYWHERE 24 /* where it might be part of another instruction */

/* No instruction ends in so many bytes of padding, or is likely to in so many of other code. */
#define BOUNDARY_BYTES 8
#define X86_NOP 0x90
#define X86_RETURN 0xc3

enum side {
	BEFORE,
	AFTER,
	SIDE_COUNT
};

struct copy_search {
	const struct site_table *table;

	/* Chains of sites, numbered from 1, by the two bytes on either side of the breakpoint. */
	u32 first[SIDE_COUNT][1 << 16];
	u32 (*next)[SIDE_COUNT];
	size_t indexed;

	u8 window[WINDOW_SIZE + 2 * (size_t)SITE_MARGIN];
};

/* Where the window came from. */
struct scan {
	struct copy_search *search;
	const struct image *image;
	int memory;
	int file; /* or -1 */
	u64 address;
	struct patches patches;
	enum restoration worst; /* of the writes to the file */
};

struct copy_search *copy_search_new(const struct site_table *table)
{
	struct copy_search *search = allocate(1, sizeof(*search));

	search->table = table;
	search->next = allocate(table->capacity + 1, sizeof(*search->next));
	return search;
}

void copy_search_free(struct copy_search *search)
{
	free(search->next);
	free(search);
}

static u16 key_at(const u8 *breakpoint, enum side side)
{
	const u8 *bytes = side == BEFORE ? breakpoint - 2 : breakpoint + BREAKPOINT_SIZE;

	return bytes[0] | bytes[1] << 8;
}

static void index_new_sites(struct copy_search *search)
{
	size_t count = __atomic_load_n(&search->table->count, __ATOMIC_ACQUIRE);

	while (search->indexed < count) {
		const u8 *site = search->table->sites[search->indexed++].around + SITE_MARGIN;

		for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
			u32 *first = &search->first[side][key_at(site, side)];

			search->next[search->indexed][side] = *first;
			*first = search->indexed;
		}
	}
}

static bool is_distinctive(u8 found, const struct armed_site *site, size_t index)
{
	return found == site->around[index] && found && found != (u8)*BREAKPOINT;
}

/* Whether only padding lies between `at` and the start, or a function's end. */
static bool follows_padding(const u8 *bytes, size_t at)
{
	size_t start = at;

	while (start && at - start < BOUNDARY_BYTES && bytes[start - 1] == bytes[at - 1] &&
	       (!bytes[at - 1] || bytes[at - 1] == X86_NOP || bytes[at - 1] == *BREAKPOINT))
		start--;
	return !start || at - start == BOUNDARY_BYTES || bytes[start - 1] == X86_RETURN;
}

/*
 * A copy may begin or end anywhere, so each side counts as far as it fits. On x86 the breakpoint's
 * byte also ends `mov %rcx,%r12`, and what follows that is often like the start of a function.
 */
static bool is_copy_of(const struct armed_site *site, const u8 *bytes, size_t size, size_t at)
{
	size_t distinctive = 0, before = 0;

	while (before < MIN(at, SITE_MARGIN) &&
	       byte_fits(bytes[at - before - 1], site, SITE_MARGIN - before - 1)) {
		before++;
		distinctive += is_distinctive(bytes[at - before], site, SITE_MARGIN - before);
	}
	for (size_t i = BREAKPOINT_SIZE;
	     i < MIN(size - at, SITE_MARGIN) && byte_fits(bytes[at + i], site, SITE_MARGIN + i);
	     i++)
		distinctive += is_distinctive(bytes[at + i], site, SITE_MARGIN + i);

	bool starts_instruction =
		BREAKPOINT_SIZE > 1 || before >= BOUNDARY_BYTES || follows_padding(bytes, at);

	return distinctive >= (starts_instruction ? MATCHING_BYTES : MATCHING_BYTES_ANYWHERE);
}

static size_t fitting_bytes(const struct armed_site *site, const u8 *bytes, size_t size, size_t at)
{
	size_t count = 0;

	for (size_t i = SITE_MARGIN - MIN(at, SITE_MARGIN);
	     i < SITE_MARGIN + MIN(size - at, SITE_MARGIN); i++)
		count += bytes[at + i - SITE_MARGIN] == site->around[i];
	return count;
}

/* Many sites follow the same padding, or begin alike. */
static const struct armed_site *best_site_at(const struct copy_search *search, const u8 *bytes,
					     size_t size, size_t at)
{
	const struct armed_site *best = NULL;
	size_t best_count = 0;

	for (enum side side = BEFORE; side < SIDE_COUNT; side++) {
		if (side == BEFORE ? at < 2 : at + BREAKPOINT_SIZE + 2 > size)
			continue;
		for (u32 number = search->first[side][key_at(bytes + at, side)]; number;
		     number = search->next[number][side]) {
			const struct armed_site *site = &search->table->sites[number - 1];
			size_t count = is_copy_of(site, bytes, size, at)
					       ? fitting_bytes(site, bytes, size, at)
					       : 0;

			if (count > best_count) {
				best = site;
				best_count = count;
			}
		}
	}
	return best;
}

/* Compilers pad with the breakpoint's byte. Of a long run, only the ends can be sites. */
static size_t past_padding(const u8 *bytes, size_t size, size_t at)
{
	size_t end = at;

	if (BREAKPOINT_SIZE > 1 || at < 2 || bytes[at - 1] != bytes[at] ||
	    bytes[at - 2] != bytes[at])
		return at;
	while (end < size && bytes[end] == bytes[at])
		end++;
	return end > at + 2 ? end - 2 : at;
}

/* Looks at the breakpoints from `first` to before `end`. */
static void restore_between(struct copy_search *search, u8 *bytes, size_t size, size_t first,
			    size_t end, void (*found)(void *context, size_t offset), void *context)
{
	index_new_sites(search);
	for (const u8 *next; first < end && (next = memmem(bytes + first, size - first, BREAKPOINT,
							   BREAKPOINT_SIZE));) {
		size_t at = past_padding(bytes, size, next - bytes);
		const struct armed_site *site =
			at < end ? best_site_at(search, bytes, size, at) : NULL;

		if (site) {
			memcpy(bytes + at, site->around + SITE_MARGIN, BREAKPOINT_SIZE);
			found(context, at);
		}
		first = at + BREAKPOINT_SIZE;
	}
}

void restore_in_bytes(struct copy_search *search, u8 *bytes, size_t size,
		      void (*found)(void *context, size_t offset), void *context)
{
	restore_between(search, bytes, size, 0, size, found, context);
}

/* The kernel forces no write into a shared mapping, and hugetlbfs has no write(). */
static enum restoration restore_in_file(int file, u64 offset, const u8 *bytes)
{
	struct stat status = { .st_blksize = 1 };

	fstat(file, &status);

	u64 unit = MAX(status.st_blksize, getpagesize()), start = offset - offset % unit;
	u8 *page = mmap(NULL, unit, PROT_WRITE, MAP_SHARED, file, (off_t)start);

	if (page == MAP_FAILED)
		return RESTORE_FAILED;
	memcpy(page + (offset - start), bytes, BREAKPOINT_SIZE);
	munmap(page, unit);
	return RESTORED_SOME;
}

static u64 offset_of(const struct image *image, u64 address)
{
	return image->offset + (address - image->start);
}

static void write_back(void *context, size_t offset)
{
	struct scan *scan = context;
	const u8 *bytes = scan->search->window + offset;
	u64 address = scan->address + offset;

	if (scan->file < 0 || scan->image->is_private)
		return patches_add(&scan->patches, address, bytes);

	enum restoration result =
		restore_in_file(scan->file, offset_of(scan->image, address), bytes);

	scan->worst = MAX(scan->worst, result);
}

/* Reading a file leaves its holes as they are. */
static void scan_range(struct scan *scan, u64 start, u64 end)
{
	u8 *window = scan->search->window;

	for (u64 next = start; next < end; next += WINDOW_SIZE) {
		scan->address = next - MIN(next - start, SITE_MARGIN);

		size_t wanted = MIN(end, next + WINDOW_SIZE + SITE_MARGIN) - scan->address;
		size_t first = next - scan->address;
		ssize_t size = scan->file < 0
				       ? pread(scan->memory, window, wanted, (off_t)scan->address)
				       : pread(scan->file, window, wanted,
					       (off_t)offset_of(scan->image, scan->address));

		if (size <= 0)
			return;
		restore_between(scan->search, window, size, first,
				MIN((size_t)size, first + WINDOW_SIZE), write_back, scan);
	}
}

/* Runtimes reserve far more than they use. */
static void scan_used_pages(struct scan *scan)
{
	SCOPED_FD int pagemap = open_path(O_RDONLY, "/proc/%d/pagemap", proc_id(scan->image->tid));
	u64 page = getpagesize(), entries[PAGEMAP_BATCH], end = scan->image->end;
	u64 run = scan->image->start;

	for (u64 address = run, i = 0; address < end;
	     address += page, i = (i + 1) % PAGEMAP_BATCH) {
		size_t size = MIN((end - address) / page, PAGEMAP_BATCH) * sizeof(*entries);

		if (!i && pread(pagemap, entries, size,
				(off_t)(address / page * sizeof(*entries))) != (ssize_t)size)
			break;
		if (entries[i] & PAGE_IS_PRESENT_OR_SWAPPED)
			continue;
		scan_range(scan, run, address);
		run = address + page;
	}
	scan_range(scan, run, end);
}

enum restoration restore_copies(struct copy_search *search, const struct image *image)
{
	struct scan scan = { search, image, open_memory(image->tid, O_RDONLY), -1 };

	if (scan.memory < 0)
		return failure_to_open();
	if (image->id.inode)
		scan.file = open_path(image->is_private ? O_RDONLY : O_RDWR,
				      "/proc/%d/map_files/%llx-%llx", proc_id(image->tid),
				      image->start, image->end);
	if (scan.file >= 0) {
		scan_range(&scan, image->start, image->end);
		close(scan.file);
	} else {
		scan_used_pages(&scan);
	}
	close(scan.memory);
	return patches_apply(&scan.patches, image->tid) ?: scan.worst;
}
