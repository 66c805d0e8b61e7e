/* Reads /proc/PID/maps. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

struct process_map {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint64_t device;
	uint64_t inode;
	bool is_readable;
	bool is_writable;
	bool is_executable;
	bool is_private;
	bool is_deleted;
	const char *name; /* a path, the like of "[vdso]", or "" */
};

struct process_maps {
	pid_t tid; /* through which /proc shows the process's memory */
	FILE *file;
	char *line;
	size_t capacity;
};

/* A leader that has ended has no memory, though its threads go on. Returns 0 if none does. */
pid_t thread_with_memory(pid_t pid);

/* If this fails, errno says why, and there are no maps. */
bool process_maps_open(struct process_maps *maps, pid_t pid);

/* The name is valid until the next call. */
bool process_maps_next(struct process_maps *maps, struct process_map *map);

void process_maps_close(struct process_maps *maps);
