/* Making, removing and following names, and reading directories. */
/* also: -v -X verbose */
#include <sys/stat.h>

#include "file_support.h"

static void names(int directory)
{
	char *buffer = edge_alloc(64);

	CALL(SYS_mkdir, "a", 0755);
	CALL(SYS_mkdirat, directory, "b", 0xdead0700);
	CALL(SYS_mknod, "fifo", S_IFIFO | 0600, 0xbad);
	CALL(SYS_mknodat, directory, "socket", S_IFSOCK | 0600);
	CALL(SYS_symlink, LONG_NAME, "link");
	CALL(SYS_symlinkat, "a", directory, "short");
	CALL(SYS_link, "fifo", LONG_NAME);
	CALL(SYS_linkat, AT_FDCWD, "link", directory, "a/fifo", AT_SYMLINK_FOLLOW);
	CALL(SYS_readlink, "link", buffer, 64);
	CALL(SYS_readlink, "link", buffer + 60, 4);
	CALL(SYS_readlink, "a", buffer, -1);
	CALL(SYS_readlinkat, directory, "short", buffer, 64);
	CALL(SYS_readlinkat, directory, "short", NULL, 64);
	CALL(SYS_rename, "b", "c");
	CALL(SYS_rename, NULL, UNREADABLE);
	CALL(SYS_renameat, AT_FDCWD, "c", directory, "d");
	CALL(SYS_renameat2, directory, "d", AT_FDCWD, "a", RENAME_NOREPLACE);
	CALL(SYS_unlink, "short");
	CALL(SYS_unlinkat, directory, "d", AT_REMOVEDIR);
	CALL(SYS_rmdir, "a");
}

static void working_directory(int directory)
{
	char *buffer = edge_alloc(128);

	REQUIRE(mkdir(LONG_NAME "-too", 0700) == 0);
	CALL(SYS_chdir, LONG_NAME "-too");
	CALL(SYS_getcwd, buffer, 128);
	CALL(SYS_getcwd, buffer, 2);
	CALL(SYS_getcwd, NULL, -1);
	CALL(SYS_chdir, NULL);
	CALL(SYS_fchdir, DIRTY(directory));
}

static void entries(long call, const char *name, size_t size)
{
	char *buffer = edge_alloc(size);
	int fd = open(name, O_RDONLY);

	CALL(call, fd, buffer, 1);
	CALL(call, fd, NULL, size);
	while (CALL(call, DIRTY(fd), buffer, DIRTY(size)) > 0)
		continue;
	CALL(call, -1, buffer, -1);
	close(fd);
}

static void listings(void)
{
	char name[NAME_MAX + 1] = "";

	REQUIRE(link("fifo", memset(name, 'n', NAME_MAX)) == 0);
	entries(SYS_getdents, ".", 300);
	entries(SYS_getdents64, ".", 300);
	for (int i = 0; i < 150; i++) {
		snprintf(name, sizeof(name), "a/%0200d", i);
		REQUIRE(link("fifo", name) == 0);
	}
	entries(SYS_getdents, "a", 32768);
	entries(SYS_getdents64, "a", 32768);
}

static void refused_calls(void)
{
	FAIL_CALLS(EPERM, SYS_mknod, SYS_mknodat, SYS_linkat, SYS_unlinkat, SYS_renameat2,
		   SYS_chroot, SYS_uselib, SYS_lookup_dcookie);
	for (mode_t type = 0; type <= S_IFMT; type += S_IFIFO) {
		CALL(SYS_mknod, "node", 0xdead0000 | type | 06644, DIRTY(0x87654321));
		CALL(SYS_mknodat, -1, "node", type, 0x103);
	}
	for (uint64_t flags = 0; flags != NO_MORE_FLAGS; flags = next_flags(flags, 32)) {
		CALL(SYS_linkat, -1, NULL, -2, NULL, flags);
		CALL(SYS_unlinkat, -1, NULL, flags);
		CALL(SYS_renameat2, -1, NULL, -2, NULL, flags);
	}
	CALL(SYS_chroot, LONG_NAME);
	CALL(SYS_uselib, LONG_NAME);
	CALL(SYS_lookup_dcookie, -1, edge_alloc(8), 8);
}

int main(void)
{
	enter_scratch_directory();

	int directory = open(".", O_RDONLY);

	names(directory);
	working_directory(directory);
	listings();
	remove_scratch_directory();
	refused_calls();
	return 0;
}
