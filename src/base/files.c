#include "base/files.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>

#include "base/memory.h"
#include "base/scoped.h"

#define FORMAT_PATH(path, format)                                 \
	do {                                                      \
		va_list arguments;                                \
		va_start(arguments, format);                      \
		vsnprintf(path, sizeof(path), format, arguments); \
		va_end(arguments);                                \
	} while (0)

int open_path(int flags, const char *format, ...)
{
	char path[PATH_MAX + 1];

	FORMAT_PATH(path, format);
	return open(path, flags | O_CLOEXEC);
}

FILE *fopen_path(const char *format, ...)
{
	char path[PATH_MAX + 1];

	FORMAT_PATH(path, format);
	return fopen(path, "re");
}

char *read_file(size_t *size, const char *format, ...)
{
	char path[PATH_MAX + 1];

	FORMAT_PATH(path, format);

	SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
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
	char path[PATH_MAX + 1];

	FORMAT_PATH(path, format);

	DIR *folder = opendir(path);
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
