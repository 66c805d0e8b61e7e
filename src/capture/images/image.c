#include "capture/images/image.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/memory.h"
#include "base/proc_ids.h"
#include "base/process_maps.h"
#include "base/scoped.h"
#include "capture/images/segments.h"
#include "event/descriptor_path.h"

/* Where a file's text belongs in a process. */
struct text {
	u64 start;
	u64 end;
	u64 offset;
};

static bool is_of_same_file(const struct image *one, const struct image *other)
{
	return one->id.inode == other->id.inode && one->id.node == other->id.node;
}

/* From memory if they are there: a file system may need the CPU on which a held thread spins. */
static size_t segments_of(const struct process_images *images, const struct image *image,
			  Elf64_Phdr segments[SEGMENT_LIMIT])
{
	SCOPED_FD int memory = open_memory(image->tid, O_RDONLY);
	struct file_id id;

	for (const struct image *head = images->items; head <= image; head++) {
		size_t count = !head->offset && head->is_readable && is_of_same_file(head, image)
				       ? read_segments(memory, head->start, segments)
				       : 0;

		if (count)
			return count;
	}

	SCOPED_FD int file = image_open(image, &(struct file_identifier){ 0 }, &id);

	return read_segments(file, 0, segments);
}

/* By a later mapping of the file. Its first page may be of two segments, and the last one wins. */
static struct text text_before(const struct process_images *images, const struct image *data)
{
	Elf64_Phdr segments[SEGMENT_LIMIT];
	size_t count = segments_of(images, data, segments);
	const Elf64_Phdr *code = NULL;
	u64 page_mask = -(u64)getpagesize();
	struct text text = { 0 };

	for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
		if (segment->p_type != PT_LOAD)
			continue;
		code = segment->p_flags & PF_X ? segment : code;
		if (!code || text.end || data->offset < (segment->p_offset & page_mask) ||
		    data->offset >= segment->p_offset + segment->p_filesz ||
		    data->is_executable != (segment == code))
			continue;

		u64 base = data->start - data->offset - (segment->p_vaddr - segment->p_offset);

		text = (struct text){ base + code->p_vaddr, base + code->p_vaddr + code->p_filesz,
				      code->p_offset };
	}
	return text;
}

/* A file's text is followed by the rest of it, so this goes from the last mapping to the first. */
static void find_moved_text(struct process_images *images)
{
	const struct image *next = NULL, *examined = NULL;
	struct text text = { 0 };

	for (size_t i = images->count; i--;) {
		struct image *image = &images->items[i];
		bool has_name = *image->path && !image->is_deleted;

		if (!image->is_executable || has_name || (next && is_of_same_file(image, next))) {
			next = *image->path ? image : next;
			continue;
		}
		if (!next || image->is_vdso)
			continue;
		if (examined != next)
			text = text_before(images, examined = next);
		if (image->end <= text.start || image->start >= text.end)
			continue;
		free(image->path);
		image->path = copy_string(next->path);
		image->id = next->id;
		image->offset = text.offset + (image->start - text.start);
		image->is_moved = true;
		image->is_deleted = next->is_deleted;
		image->link_start = next->start;
		image->link_end = next->end;
	}
}

struct process_images process_images_of(pid_t pid)
{
	struct process_maps maps;
	struct process_images images = { .readable = process_maps_open(&maps, pid) };

	if (!images.readable)
		return images;
	for (struct process_map map; process_maps_next(&maps, &map);) {
		struct image image = { pid,
				       maps.tid,
				       map.start,
				       map.end,
				       map.offset,
				       copy_string(*map.name == '/' ? map.name : ""),
				       { map.device, map.inode },
				       .is_readable = map.is_readable,
				       .is_writable = map.is_writable,
				       .is_executable = map.is_executable,
				       .is_private = map.is_private,
				       .is_deleted = map.is_deleted,
				       .is_vdso = !strcmp(map.name, "[vdso]"),
				       .link_start = map.start,
				       .link_end = map.end };

		APPEND(images.items, images.count, image);
	}
	process_maps_close(&maps);
	find_moved_text(&images);
	return images;
}

void process_images_free(struct process_images *images)
{
	FOR_EACH_IMAGE (image, images)
		free(image->path);
	free(images->items);
}

struct image image_of_record(const struct mapping_record *mapping, struct buffer *path)
{
	path->size = 0;
	if (mapping->path_size)
		join_components(path, (const char *)(mapping + 1), mapping->path_size);
	return (struct image){ (pid_t)mapping->head.pid,
			       (pid_t)mapping->head.tid,
			       mapping->start,
			       mapping->end,
			       mapping->offset,
			       (char *)buffer_text(path),
			       mapping->file,
			       .is_identified = true,
			       .is_executable = true,
			       .is_vdso = mapping->head.flags & MAPPING_VDSO,
			       .link_start = mapping->start,
			       .link_end = mapping->end };
}

/* Looking first keeps a device or a FIFO from being opened. */
static int open_regular(const char *path)
{
	struct stat status;

	return stat(path, &status) || !S_ISREG(status.st_mode)
		       ? -1
		       : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

/* Only the privileged may follow the links in map_files. The process may be gone, too. */
int image_open(const struct image *image, const struct file_identifier *identifier,
	       struct file_id *id)
{
	char *ways[] = {
		format_string("/proc/%d/map_files/%llx-%llx", proc_id(image->tid),
			      image->link_start, image->link_end),
		format_string("/proc/%d/root%s", proc_id(image->tid), image->path),
		copy_string(image->path),
		format_string("/proc/%d/exe", proc_id(image->tid)),
	};
	int found = -1;

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		int fd = found < 0 && image->id.inode ? open_regular(ways[i]) : -1;

		free(ways[i]);
		if (fd < 0)
			continue;
		if (file_id_of(identifier, fd, id) &&
		    (image->is_identified ? is_same_version(id, &image->id)
					  : !i || id->inode == image->id.inode))
			found = fd;
		else
			close(fd);
	}
	return found;
}

int open_memory(pid_t tid, int flags)
{
	return open_path(flags, "/proc/%d/mem", proc_id(tid));
}

static bool lead_to_same_place(const char *one, const char *other)
{
	struct stat a, b;

	return stat(one, &a) || stat(other, &b) || (a.st_dev == b.st_dev && a.st_ino == b.st_ino);
}

char *foreign_root_of(pid_t tid)
{
	char *root = format_string("/proc/%d/root", proc_id(tid));
	SCOPED_MEMORY char *mounts = format_string("/proc/%d/ns/mnt", proc_id(tid));

	if (lead_to_same_place(root, "/") && lead_to_same_place(mounts, "/proc/self/ns/mnt")) {
		free(root);
		root = NULL;
	}
	return root;
}
