#include "base/files.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>

#include "base/memory.h"
#include "base/scoped.h"

#define OPEN_FORMATTED(fd, flags, format)                 \
	char path[PATH_MAX + 1];                          \
	va_list arguments;                                \
	va_start(arguments, format);                      \
	vsnprintf(path, sizeof(path), format, arguments); \
	va_end(arguments);                                \
	int fd = open(path, (flags) | O_CLOEXEC)

int open_path(int flags, const char *format, ...)
{
	OPEN_FORMATTED(fd, flags, format);

	return fd;
}

FILE *fopen_path(const char *format, ...)
{
	OPEN_FORMATTED(fd, O_RDONLY, format);

	return fd < 0 ? NULL : fdopen(fd, "r");
}

char *read_file(size_t *size, const char *format, ...)
{
	OPEN_FORMATTED(opened, O_RDONLY, format);
	SCOPED_FD int fd = opened;
	struct buffer text = { 0 };
	ssize_t got = -1;

	while (fd >= 0 && (got = read(fd, buffer_reserve(&text, BUFSIZ), BUFSIZ)) > 0)
		text.size += got;
	if (got < 0)
		buffer_free(&text);
	if (size)
		*size = text.size;
	return got < 0 ? NULL : (char *)buffer_text(&text);
}

pid_t *list_numbers(size_t *count, const char *format, ...)
{
	OPEN_FORMATTED(fd, O_RDONLY | O_DIRECTORY, format);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	pid_t *numbers = NULL;

	*count = 0;
	if (!folder)
		return NULL;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (isdigit((unsigned char)*entry->d_name))
			APPEND(numbers, *count, (pid_t)strtol(entry->d_name, NULL, 10));
	}
	closedir(folder);
	return numbers;
}

const char *text_after(const char *text, const char *key)
{
	const char *found = text ? strstr(text, key) : NULL;

	return found ? found + strlen(key) : "";
}
