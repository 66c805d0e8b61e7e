/* Opening, duplicating and closing descriptors. */
#include <linux/openat2.h>

#include "file_support.h"

static void real_calls(void)
{
	int *pair = edge_alloc(2 * sizeof(int));
	int directory = CALL(SYS_open, ".", O_RDONLY | O_DIRECTORY);
	int fd = CALL(SYS_creat, edge_string("file"), 0640);

	CALL(SYS_openat, DIRTY(directory), "file", DIRTY(O_RDWR | O_CLOEXEC));
	CALL(SYS_openat, AT_FDCWD, "odd <name>\n", O_WRONLY | O_CREAT, 0xdead0600);
	CALL(SYS_openat, -1, "missing", O_RDONLY);
	CALL(SYS_openat2, directory, "file",
	     EDGE_NEW(struct open_how, .flags = O_PATH, .resolve = RESOLVE_BENEATH), 24);

	CALL(SYS_dup, DIRTY(fd));
	CALL(SYS_dup, -1);
	CALL(SYS_dup2, fd, 50);
	CALL(SYS_dup2, directory, 50);
	CALL(SYS_dup3, fd, 50, O_CLOEXEC);
	CALL(SYS_close, DIRTY(50));
	CALL(SYS_close, 50);
	CALL(SYS_close_range, fd, fd, 0);

	CALL(SYS_pipe, pair);
	CALL(SYS_pipe2, pair, DIRTY(O_NONBLOCK | O_CLOEXEC));
	CALL(SYS_pipe, NULL);
	CALL(SYS_pipe, pair + 1);
}

static void odd_paths(void)
{
	char *name = memset(edge_alloc(PATH_MAX + 2), 'n', PATH_MAX + 1);

	for (int skipped = 0; skipped < 4; skipped++)
		CALL(SYS_open, name + skipped, O_RDONLY);
	CALL(SYS_open, edge_copy("no end", 6), O_RDONLY);
	CALL(SYS_open, NULL, O_RDONLY);
	CALL(SYS_open, UNREADABLE, O_RDONLY);
	CALL(SYS_open, "", O_RDONLY);
}

static void open_how_sizes(void)
{
	char *how = edge_alloc(80);

	for (size_t size = 0; size <= 88; size += 8)
		CALL(SYS_openat2, AT_FDCWD, "file", how, size);
	how[30] = 1;
	CALL(SYS_openat2, AT_FDCWD, "file", how, 31);
	CALL(SYS_openat2, AT_FDCWD, "file", how, 80);
	CALL(SYS_openat2, AT_FDCWD, "file", how, -1);
	CALL(SYS_openat2, AT_FDCWD, "file", how + 57, 24);
	CALL(SYS_openat2, AT_FDCWD, "file", NULL, 24);
	CALL(SYS_openat2, AT_FDCWD, "file", edge_alloc(5000), 5001);
}

static void flag_sweeps(void)
{
	struct open_how *how = edge_alloc(sizeof(*how));

	for (uint64_t flags = 0; flags != NO_MORE_FLAGS; flags = next_flags(flags, 32)) {
		CALL(SYS_open, "file", flags, 0644);
		CALL(SYS_dup3, -1, -2, flags);
		CALL(SYS_pipe2, NULL, flags);
		CALL(SYS_close_range, DIRTY(-2), DIRTY(-1), flags);
	}
	CALL(SYS_open, "file", O_ACCMODE | O_SYNC | O_TMPFILE, 0);
	for (uint64_t flags = 0; flags != NO_MORE_FLAGS; flags = next_flags(flags, 64)) {
		*how = (struct open_how){ .flags = flags, .resolve = flags };
		CALL(SYS_openat2, -1, "file", how, sizeof(*how));
		*how = (struct open_how){ .mode = flags };
		CALL(SYS_openat2, -1, "file", how, sizeof(*how));
	}
}

int main(void)
{
	enter_scratch_directory();
	real_calls();
	odd_paths();
	remove_scratch_directory();

	FAIL_CALLS(EINVAL, SYS_open, SYS_openat2, SYS_dup3, SYS_pipe2, SYS_close_range);
	open_how_sizes();
	flag_sweeps();
	return 0;
}
