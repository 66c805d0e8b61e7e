/* Extended attributes, and the attributes of an inode. */
/* also: -x */
#include <sys/xattr.h>

#include "file_support.h"

#define SYS_SETXATTRAT 463
#define SYS_GETXATTRAT 464
#define SYS_LISTXATTRAT 465
#define SYS_REMOVEXATTRAT 466
#define SYS_FILE_GETATTR 468
#define SYS_FILE_SETATTR 469

struct value_arguments {
	void *value;
	uint32_t size;
	uint32_t flags;
};

static void real_calls(int fd)
{
	char *buffer = edge_alloc(128);

	CALL(SYS_setxattr, "file", "user.a", edge_string("text"), 5, XATTR_CREATE);
	CALL(SYS_lsetxattr, "file", "user." LONG_NAME, edge_pattern(40), 40, 0);
	CALL(SYS_fsetxattr, DIRTY(fd), "user.empty", NULL, 0, DIRTY(0));
	CALL(SYS_SETXATTRAT, AT_FDCWD, "file", 0, "user.b",
	     EDGE_NEW(struct value_arguments, "a\0b", 3, XATTR_CREATE), 16);

	for (size_t size = 0; size <= 128; size = size ? size * 64 : 2) {
		CALL(SYS_getxattr, "file", "user.a", buffer, size);
		CALL(SYS_lgetxattr, "file", "user." LONG_NAME, buffer, size);
		CALL(SYS_fgetxattr, fd, "user.empty", buffer, size);
		CALL(SYS_GETXATTRAT, fd, "", AT_EMPTY_PATH, "user.b",
		     EDGE_NEW(struct value_arguments, buffer, size, 0), 16);
		CALL(SYS_listxattr, "file", buffer, size);
		CALL(SYS_llistxattr, ".", buffer, size);
		CALL(SYS_flistxattr, fd, NULL, size);
		CALL(SYS_LISTXATTRAT, AT_FDCWD, "file", AT_SYMLINK_NOFOLLOW, buffer, size);
	}

	CALL(SYS_removexattr, "file", "user.a");
	CALL(SYS_lremovexattr, NULL, UNREADABLE);
	CALL(SYS_fremovexattr, fd, "user.empty");
	CALL(SYS_REMOVEXATTRAT, AT_FDCWD, "file", 0, "user.b");
	CALL(SYS_FILE_GETATTR, AT_FDCWD, "file", buffer, 24, 0);
}

static void value_sizes(void)
{
	static const size_t sizes[] = { 0, 1, 31, 32, 33, 34, 65536, 65537, SIZE_MAX };
	char *zeros = edge_alloc(70000);
	char *text = edge_string("thirty-two bytes of text, to NUL");

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		CALL(SYS_setxattr, "file", "user.a", zeros, sizes[i], 0);
		CALL(SYS_fsetxattr, -1, "user.a", text, sizes[i], 0);
		CALL(SYS_SETXATTRAT, -1, "file", 0, "user.a",
		     EDGE_NEW(struct value_arguments, text, (uint32_t)sizes[i], 0), 16);
	}
}

static void struct_sizes(void)
{
	char *bytes = edge_alloc(32);

	for (bytes[31] = 0; bytes[31] < 2; bytes[31]++) {
		for (size_t size = 8; size <= 40; size += 8) {
			CALL(SYS_SETXATTRAT, -1, "file", 0, "user.a", bytes, size);
			CALL(SYS_GETXATTRAT, -1, "file", 0, "user.a", bytes, size);
			CALL(SYS_FILE_SETATTR, -1, "file", bytes, size, 0);
			CALL(SYS_FILE_GETATTR, -1, "file", bytes, size, 0);
		}
	}
	CALL(SYS_GETXATTRAT, -1, NULL, 0, NULL, bytes + 17, 16);
	CALL(SYS_FILE_GETATTR, -1, NULL, bytes + 9, 24, 0);
	CALL(SYS_FILE_SETATTR, -1, NULL, bytes, -1, 0);
}

static void flag_sweeps(void)
{
	uint64_t *attributes = edge_pattern(24);

	for (uint64_t flags = 0; flags != NO_MORE_FLAGS; flags = next_flags(flags, 33)) {
		attributes[0] = flags;
		CALL(SYS_setxattr, NULL, NULL, NULL, 0, flags);
		CALL(SYS_FILE_SETATTR, -1, "file", attributes, 24, flags);
		CALL(SYS_FILE_GETATTR, -1, "file", attributes, 24, flags);
	}
}

int main(void)
{
	enter_scratch_directory();
	real_calls(create_file("file", ""));
	remove_scratch_directory();

	struct_sizes();
	FAKE_CALLS(SYS_setxattr, SYS_fsetxattr, SYS_SETXATTRAT, SYS_GETXATTRAT, SYS_FILE_GETATTR,
		   SYS_FILE_SETATTR);
	value_sizes();
	struct_sizes();
	flag_sweeps();
	return 0;
}
