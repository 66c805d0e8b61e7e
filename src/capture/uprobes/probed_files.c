/* The files that have probes, from the first breakpoint until nothing will run them again. */
#include <bpf/bpf.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/time_units.h"
#include "capture/clock.h"
#include "capture/uprobes/uprobes_state.h"

#define HEAD_SIZE 4096
#define RETRY_US 1000

/* How long a thread waits for old probes to go: until it is paused, and in all. */
#define LONGEST_WAIT_FOR_PAUSE NS_PER_SECOND
#define LONGEST_WAIT (5 * NS_PER_SECOND)

/* It has the headers and the build id. */
static u64 hash_of_head(int fd)
{
	char head[HEAD_SIZE];
	ssize_t size = pread(fd, head, sizeof(head), 0);

	return XXH3_64bits(head, MAX(size, 0));
}

struct probed_file *find_probed_file(const struct uprobes *uprobes, const struct file_id *id)
{
	for (size_t i = 0; i < uprobes->file_count; i++) {
		if (!uprobes->files[i]->is_retiring && is_same_file(&uprobes->files[i]->id, id))
			return uprobes->files[i];
	}
	return NULL;
}

struct probed_file *uprobes_file(struct uprobes *uprobes, int fd, const char *path)
{
	struct file_id id = { 0 };
	struct statfs filesystem = { 0 };

	file_id_of(images_identifier(uprobes->images), fd, &id);

	struct probed_file *file = find_probed_file(uprobes, &id);

	if (file)
		return file;
	fstatfs(fd, &filesystem);
	file = allocate(1, sizeof(*file));
	*file = (struct probed_file){ ++uprobes->files_numbered,
				      fcntl(fd, F_DUPFD_CLOEXEC, 0),
				      copy_string(path),
				      id,
				      images_identifier(uprobes->images),
				      hash_of_head(fd),
				      .is_on_overlay = filesystem.f_type == OVERLAYFS_SUPER_MAGIC };
	fstat(fd, &file->status);
	APPEND(uprobes->files, uprobes->file_count, file);
	return file;
}

void free_probed_file(struct probed_file *file)
{
	for (size_t i = 0; i < file->set_count; i++) {
		free(file->sets[i]->items);
		free(file->sets[i]);
	}
	free(file->sets);
	close(file->fd);
	free(file->path);
	free(file);
}

/* Those that were found before BPF was loaded. One that has changed since keeps its version. */
void identify_probed_files(struct uprobes *uprobes)
{
	for (size_t i = 0; i < uprobes->file_count; i++) {
		struct probed_file *file = uprobes->files[i];
		struct file_id id = file->id;

		file_id_of(file->identifier, file->fd, &id);
		file->id.node = id.node;
		file->id.inode = id.inode;
	}
}

static bool publish_range(const struct uprobes *uprobes, const struct probed_file *file)
{
	struct probed_range range = { file->id.changed, UINT64_MAX };

	FOR_EACH_SITE (uprobes->sites, site) {
		if (site->file == file->number) {
			range.first = MIN(range.first, site->offset);
			range.last = MAX(range.last, MAX(site->offset, site->semaphore));
		}
	}
	return !bpf_map_update_elem(kernel_map(uprobes->kernel, "probed_ranges"), &file->id.node,
				    &range, BPF_ANY);
}

bool announce_set(struct uprobes *uprobes, const struct uprobe_set *set, struct error *error)
{
	struct probed_file *file = set->file;
	bool ok = true;

	for (size_t i = 0; ok && i < set->count; i++) {
		const struct uprobe *probe = &set->items[i];
		struct armed_site site = { file->id.node, probe->offset,
					   probe->is_semaphore_mapped_twice ? probe->semaphore : 0,
					   file->number };

		ok = site_table_add(uprobes->sites, site, file->fd);
	}
	file->is_announced = true;
	return (ok && publish_range(uprobes, file)) ||
	       FAIL(error, "no room is left for the probes in %s; name fewer probes", file->path);
}

static bool has_same_contents(const struct uprobes *uprobes, const struct probed_file *file,
			      const struct file_id *now)
{
	u8 around[2 * SITE_MARGIN];

	if (now->size != file->id.size || hash_of_head(file->fd) != file->head_hash)
		return false;
	FOR_EACH_SITE (uprobes->sites, site) {
		if (site->file != file->number)
			continue;
		read_around(file->fd, site->offset, around);
		if (memcmp(around, site->around, sizeof(around)) != 0)
			return false;
	}
	return true;
}

static void compare_versions(struct uprobes *uprobes, struct probed_file *file,
			     const struct file_id *now)
{
	if (file->is_retiring || file->id.node != now->node || file->id.changed == now->changed)
		return;
	file->is_retiring = file->is_overwritten = !has_same_contents(uprobes, file, now);
	if (file->is_retiring)
		return;
	file->id = *now;
	if (file->is_announced)
		publish_range(uprobes, file);
}

void check_for_overwriting(struct uprobes *uprobes, int fd)
{
	struct file_id now;

	if (!file_id_of(images_identifier(uprobes->images), fd, &now))
		return;
	for (size_t i = 0; i < uprobes->file_count; i++)
		compare_versions(uprobes, uprobes->files[i], &now);
}

/* Returns whether they are all gone. */
static bool retire_sets(struct uprobe_arming *arming, const struct probed_file *file)
{
	bool all = true;

	for (size_t i = 0; i < file->set_count; i++) {
		struct uprobe_set *set = file->sets[i];

		set->is_armed = set->is_armed && !arming->retire(arming, set);
		all &= !set->is_armed;
	}
	return all;
}

/* The guard must have dealt with the mappings that got its breakpoints. */
static void drop_retiring_files(struct uprobes *uprobes)
{
	const struct channel_state *guard =
		&images_control(uprobes->images)->channels[CHANNEL_GUARD];
	size_t kept = 0;

	for (size_t i = 0; i < uprobes->file_count; i++) {
		struct probed_file *file = uprobes->files[i];

		if (!file->is_retiring || !retire_sets(uprobes->arming, file) ||
		    __atomic_load_n(&guard->pending, __ATOMIC_ACQUIRE)) {
			uprobes->files[kept++] = file;
			continue;
		}
		if (file->is_announced && file->is_overwritten)
			restore_after_overwriting(uprobes, file);
		if (file->is_announced)
			bpf_map_delete_elem(kernel_map(uprobes->kernel, "probed_ranges"),
					    &file->id.node);
		site_table_remove_file(uprobes->sites, file->number);
		free_probed_file(file);
	}
	uprobes->file_count = kept;
}

static bool has_predecessor(const struct uprobes *uprobes, const struct probed_file *file)
{
	for (size_t i = 0; i < uprobes->file_count; i++) {
		if (uprobes->files[i]->is_retiring && uprobes->files[i]->id.node == file->id.node)
			return true;
	}
	return false;
}

/* The kernel keeps a probe's instruction, and would run it for a new probe at the same offset. */
bool await_old_probes(struct uprobes *uprobes, const struct probed_file *file)
{
	const struct image_control *control = images_control(uprobes->images);
	u64 start = clock_now();

	while (has_predecessor(uprobes, file)) {
		if (images_thread_went_on(uprobes->images) || control->pause_refused_at > start ||
		    clock_now() - start >
			    (control->paused_at > start ? LONGEST_WAIT : LONGEST_WAIT_FOR_PAUSE))
			return false;
		if (!images_demand_pause(uprobes->images))
			return false;
		drop_retiring_files(uprobes);
		usleep(RETRY_US);
	}
	return true;
}

/* A deleted file can still be run through a descriptor, and is then found anew. */
static bool is_mapped(struct uprobes *uprobes, struct probed_file *file)
{
	if (file->user && process_maps_file(file->user, file))
		return true;
	images_forget_files(uprobes->images);
	file->user = 0;
	FOR_EACH_ID (pid, target_processes(uprobes->targets))
		file->user = file->user ?: process_maps_file(pid, file) ? pid : 0;
	return file->user;
}

void drop_files_without_probes(struct uprobes *uprobes)
{
	size_t kept = 0;

	for (size_t i = 0; i < uprobes->file_count; i++) {
		struct probed_file *file = uprobes->files[i];

		if (file->is_announced || file->set_count)
			uprobes->files[kept++] = file;
		else
			free_probed_file(file);
	}
	uprobes->file_count = kept;
}

static void check_file(struct uprobes *uprobes, struct probed_file *file)
{
	struct stat status;

	if (file->is_retiring || fstat(file->fd, &status))
		return;
	if (!status.st_nlink && !is_mapped(uprobes, file))
		file->is_retiring = true;
	else if (nanoseconds_of(status.st_ctim) != nanoseconds_of(file->status.st_ctim))
		check_for_overwriting(uprobes, file->fd);
	file->status.st_ctim = status.st_ctim;
}

void retire_files(struct uprobes *uprobes)
{
	drop_files_without_probes(uprobes);
	for (size_t i = 0; i < uprobes->file_count; i++)
		check_file(uprobes, uprobes->files[i]);
	drop_retiring_files(uprobes);
}
