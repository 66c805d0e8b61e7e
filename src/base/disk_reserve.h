/*
 * Keeps spoor from filling a file system that the traced program may need. The reserve is a quarter
 * of what was free at first, or 1 GB if that is less. Free space is measured again and again, as
 * others write too. On a tmpfs it is no more than the free memory.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Stands where an errno would. */
#define ERROR_DISK_RESERVE (-1)

/* A zeroed one has no reserve. */
struct disk_reserve {
	uint64_t size;
	uint64_t written;
	uint64_t free_space;
	uint64_t free_memory;
	uint64_t space_measured; /* when */
	uint64_t memory_measured;
};

/* For anything but a regular file, there is no reserve. */
void disk_reserve_init(struct disk_reserve *reserve, int file);

/* The bytes that were free a few milliseconds ago, with the reserve. */
uint64_t disk_reserve_free_space(struct disk_reserve *reserve, int file);

/*
 * Counts `size` more bytes as written, or returns false if they would not leave the reserve. A file
 * that is smaller than the reserve has to leave only its own size: it is not what fills the disk,
 * and the trace of a program that does is worth having.
 */
bool disk_reserve_take(struct disk_reserve *reserve, int file, uint64_t size);

/* As strerror(), and it knows ERROR_DISK_RESERVE. */
const char *write_error_text(int error);
