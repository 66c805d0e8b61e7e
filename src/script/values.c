#include "script/values.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"

#define BLOCK_SIZE ((size_t)64 << 10)

struct pool_block {
	struct pool_block *next;
	size_t size;
	char bytes[];
};

void pool_empty(struct value_pool *pool)
{
	pool->current = pool->first;
	pool->used = 0;
}

void pool_free(struct value_pool *pool)
{
	while (pool->first) {
		struct pool_block *next = pool->first->next;

		free(pool->first);
		pool->first = next;
	}
}

void *pool_take(struct value_pool *pool, size_t size)
{
	size = roundup(size, sizeof(void *));
	while (!pool->current || pool->current->size - pool->used < size) {
		struct pool_block **next = pool->current ? &pool->current->next : &pool->first;

		if (!*next) {
			*next = allocate(1, sizeof(**next) + MAX(size, BLOCK_SIZE));
			(*next)->size = MAX(size, BLOCK_SIZE);
		}
		pool->current = *next;
		pool->used = 0;
	}
	pool->used += size;
	return pool->current->bytes + pool->used - size;
}

struct script_value copied_text(struct value_pool *pool, const char *text, size_t size)
{
	return bytes_value(SCRIPT_TEXT, size ? memcpy(pool_take(pool, size), text, size) : "",
			   size);
}

void collect(struct collection *collection, const char *key, struct script_value member)
{
	struct script_value *added = pool_take(collection->pool, sizeof(*added));

	*added = member;
	added->key = key;
	added->next = NULL;
	*(collection->last ? &collection->last->next : &collection->value.first) = added;
	collection->last = added;
	collection->value.size++;
}

/* spoor writes \u only within the basic plane. */
static char *put_code_point(char *to, const char *digits)
{
	char copy[5] = { 0 };
	unsigned int code = strtoul(memcpy(copy, digits, strnlen(digits, 4)), NULL, 16);

	if (code >= 0x800)
		*to++ = (char)(0xe0 | code >> 12);
	if (code >= 0x80)
		*to++ = (char)(code >= 0x800 ? 0x80 | (code >> 6 & 0x3f) : 0xc0 | code >> 6);
	*to++ = (char)(code >= 0x80 ? 0x80 | (code & 0x3f) : code);
	return to;
}

static struct script_value take_string(char **text)
{
	static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
	char *start = *text + 1, *from = start, *to = start;

	while (*from && *from != '"') {
		if (*from != '\\' || !from[1]) {
			*to++ = *from++;
		} else if (from[1] == 'u') {
			size_t size = strnlen(from, strlen("\\u0000"));

			to = put_code_point(to, from + 2);
			from += size;
		} else {
			const char *letter = strchr(letters, from[1]);

			*to++ = *(letter ? &controls[letter - letters] : &from[1]);
			from += 2;
		}
	}
	*text = from + !!*from;
	*to = '\0';
	return (struct script_value){ SCRIPT_TEXT, to - start, .bytes = start };
}

static struct script_value take_scalar(char **text)
{
	char *start = *text;
	size_t size = strcspn(start, ",]}"), digits = strspn(start, "-0123456789");

	*text += size;
	if (*start == 'n' || !size)
		return (struct script_value){ SCRIPT_NULL };
	if (*start == 't' || *start == 'f')
		return (struct script_value){ SCRIPT_BOOLEAN, .number = *start == 't' };
	errno = 0;

	struct script_value whole = *start == '-' ? signed_value(strtoll(start, NULL, 10))
						  : unsigned_value(strtoull(start, NULL, 10));

	if (digits != size)
		return (struct script_value){ SCRIPT_FLOAT, .real = strtod(start, NULL) };
	/* The digits of an integer that needs more than 64 bits. */
	return errno ? bytes_value(SCRIPT_LONG_INTEGER, start, size) : whole;
}

static struct script_value take_value(struct value_pool *pool, char **text)
{
	if (**text == '"')
		return take_string(text);
	if (**text != '[' && **text != '{')
		return take_scalar(text);

	bool is_map = *(*text)++ == '{';
	struct collection members = collection_of(is_map ? SCRIPT_MAP : SCRIPT_LIST, pool);

	while (**text && **text != ']' && **text != '}') {
		const char *key = is_map ? take_string(text).bytes : NULL;

		*text += **text == ':';
		collect(&members, key, take_value(pool, text));
		*text += **text == ',';
	}
	*text += !!**text;
	return members.value;
}

struct script_value value_of_json(struct value_pool *pool, char *text)
{
	return take_value(pool, &text);
}
