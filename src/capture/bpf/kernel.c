#include "capture/bpf/kernel.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/memory.h"

struct mapping {
	void *address;
	size_t size;
};

void kernel_request(struct kernel *kernel, const char *program)
{
	bpf_program__set_autoload(bpf_object__find_program_by_name(kernel->object, program), true);
}

bool kernel_has_request(const struct kernel *kernel, const char *program)
{
	const struct bpf_program *found = bpf_object__find_program_by_name(kernel->object, program);

	return found && bpf_program__autoload(found);
}

void kernel_size_map(struct kernel *kernel, const char *map, u32 entries)
{
	bpf_map__set_max_entries(bpf_object__find_map_by_name(kernel->object, map), entries);
}

int kernel_program(const struct kernel *kernel, const char *name)
{
	return bpf_program__fd(bpf_object__find_program_by_name(kernel->object, name));
}

int kernel_map(const struct kernel *kernel, const char *name)
{
	return bpf_object__find_map_fd_by_name(kernel->object, name);
}

void *kernel_map_array(struct kernel *kernel, const char *name)
{
	const struct bpf_map *map = bpf_object__find_map_by_name(kernel->object, name);
	size_t size = (size_t)bpf_map__value_size(map) * bpf_map__max_entries(map);
	void *address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);

	if (address == MAP_FAILED)
		return NULL;
	APPEND(kernel->mappings, kernel->mapping_count, ((struct mapping){ address, size }));
	return address;
}

bool kernel_map_rings(struct kernel *kernel, const char *name, u32 ring_size)
{
	const struct bpf_map *map = bpf_object__find_map_by_name(kernel->object, name);
	u8 *start = kernel_map_array(kernel, name);

	for (size_t i = 0; start && i < bpf_map__max_entries(map); i++) {
		struct ring *ring = (struct ring *)(start + i * bpf_map__value_size(map));

		ring->index = i;
		APPEND(kernel->backend.rings, kernel->backend.ring_count,
		       ((struct ring_view){ ring, ring_size }));
	}
	return start;
}

void kernel_unmap_all(struct kernel *kernel)
{
	for (size_t i = 0; i < kernel->mapping_count; i++)
		munmap(kernel->mappings[i].address, kernel->mappings[i].size);
	free(kernel->mappings);
}

bool kernel_refused(struct kernel *kernel, struct error *error, const char *action)
{
	bpf_refused(error, action);
	kernel->obstacle = bpf_load_obstacle(errno);
	return false;
}
