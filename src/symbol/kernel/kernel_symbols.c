#include "symbol/kernel/kernel_symbols.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/memory.h"

#define READ_SIZE (1 << 20)
#define PAGE 4096

struct kernel_symbols {
	struct buffer text;
	struct kernel_symbol *all;
	size_t count;
};

/* ADDRESS TYPE NAME, and perhaps a tab and the module. */
static bool parse_line(char *line, struct kernel_symbol *symbol)
{
	char *rest;
	uint64_t address = strtoull(line, &rest, 16);

	if (!address || strnlen(rest, 4) < 4 || rest[1] == 'A' || rest[1] == 'a')
		return false;

	char *tab = strchr(rest + 3, '\t');

	if (tab)
		*tab = '\0';
	*symbol = (struct kernel_symbol){ address, 0, rest + 3, tab ? tab + 1 : NULL, rest[1] };
	return true;
}

/* Aliases keep the file's order. */
static int by_address(const void *first, const void *second)
{
	const struct kernel_symbol *a = first, *b = second;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return a->name < b->name ? -1 : 1;
}

static void sort_and_bound(struct kernel_symbols *symbols)
{
	struct kernel_symbol *all = symbols->all;
	size_t sorted = 1;

	while (sorted < symbols->count && all[sorted - 1].address <= all[sorted].address)
		sorted++;
	if (sorted < symbols->count)
		qsort(all, symbols->count, sizeof(*all), by_address);
	for (size_t i = symbols->count; i--;) {
		if (i + 1 == symbols->count || !all[i].module != !all[i + 1].module)
			all[i].end = roundup(all[i].address, PAGE) + PAGE;
		else if (all[i + 1].address == all[i].address)
			all[i].end = all[i + 1].end;
		else
			all[i].end = all[i + 1].address;
	}
}

struct kernel_symbols *kernel_symbols_read(const char *path)
{
	struct kernel_symbols *symbols = allocate(1, sizeof(*symbols));
	struct buffer *text = &symbols->text;
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return symbols;
	for (ssize_t size; (size = read(fd, buffer_reserve(text, READ_SIZE), READ_SIZE)) > 0;)
		text->size += size;
	close(fd);
	buffer_text(text);
	for (char *line = text->bytes, *end; (end = strchr(line, '\n')); line = end + 1) {
		struct kernel_symbol symbol;

		*end = '\0';
		if (parse_line(line, &symbol))
			APPEND(symbols->all, symbols->count, symbol);
	}
	sort_and_bound(symbols);
	return symbols;
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
	if (!symbols)
		return;
	buffer_free(&symbols->text);
	free(symbols->all);
	free(symbols);
}

const struct kernel_symbol *kernel_symbols_at(const struct kernel_symbols *symbols,
					      uint64_t address)
{
	size_t low = 0, high = symbols->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (symbols->all[middle].address > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low && address < symbols->all[low - 1].end ? &symbols->all[low - 1] : NULL;
}

const struct kernel_symbol *kernel_symbols_named(const struct kernel_symbols *symbols,
						 const char *name)
{
	for (size_t i = 0; i < symbols->count; i++) {
		if (!strcmp(symbols->all[i].name, name))
			return &symbols->all[i];
	}
	return NULL;
}

const struct kernel_symbol *kernel_symbols_all(const struct kernel_symbols *symbols, size_t *count)
{
	*count = symbols->count;
	return symbols->all;
}
