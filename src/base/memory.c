#include "base/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/program_name.h"

static void *checked(void *memory)
{
	if (!memory) {
		fprintf(stderr,
			"%s: out of memory; raise its limit (ulimit -v), or take fewer events with -e or --time\n",
			program_name());
		_exit(1);
	}
	return memory;
}

void *allocate(size_t count, size_t size)
{
	return checked(calloc(count ?: 1, size));
}

void *reallocate(void *memory, size_t count, size_t size)
{
	return checked(reallocarray(memory, count ?: 1, size));
}

void *extend_array(void *array, size_t count, size_t size)
{
	/* The allocator knows the room, so no caller keeps it. */
	if (array && (count + 1) * size <= malloc_usable_size(array))
		return array;
	return reallocate(array, 2 * count, size);
}

char *copy_string(const char *text)
{
	return checked(strdup(text));
}

char *format_string(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	return checked(text);
}
