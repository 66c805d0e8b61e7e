/* What the tests of the file calls share: a directory to work in, and sweeps of flags. */
#ifndef TESTS_DECODE_FILE_SUPPORT_H
#define TESTS_DECODE_FILE_SUPPORT_H

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>

#include "support.h"

#define NO_MORE_FLAGS 3

/* From 0, steps through each of `width` bits alone, then all bits, then NO_MORE_FLAGS. */
static inline uint64_t next_flags(uint64_t flags, int width)
{
	if (flags == UINT64_MAX)
		return NO_MORE_FLAGS;
	if (flags >> (width - 1))
		return UINT64_MAX;
	return flags ? flags << 1 : 1;
}

#define LONG_NAME "a-name-that-is-longer-than-strings-are-shown"

/* Returns bytes that all differ from their neighbours, and end at an unmapped page. */
static inline void *edge_pattern(size_t size)
{
	unsigned char *bytes = edge_alloc(size);

	for (size_t i = 0; i < size; i++)
		bytes[i] = (unsigned char)(0x81 + i);
	return bytes;
}

static inline void enter_scratch_directory(void)
{
	char name[] = "/tmp/decode-XXXXXX";

	REQUIRE(mkdtemp(name));
	REQUIRE(chdir(name) == 0);
}

static inline int remove_entry(const char *path, const struct stat *status, int type,
			       struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

/* Call this before any call is faked. */
static inline void remove_scratch_directory(void)
{
	char name[PATH_MAX];

	REQUIRE(getcwd(name, sizeof(name)));
	REQUIRE(strncmp(name, "/tmp/decode-", 12) == 0);
	REQUIRE(chdir("/") == 0);
	REQUIRE(nftw(name, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0);
}

/* Returns a descriptor for reading and writing, at the start of the file. */
static inline int create_file(const char *name, const char *text)
{
	int fd = open(name, O_RDWR | O_CREAT | O_EXCL, 0644);

	REQUIRE(fd >= 0);
	REQUIRE(pwrite(fd, text, strlen(text), 0) == (ssize_t)strlen(text));
	return fd;
}

#endif
