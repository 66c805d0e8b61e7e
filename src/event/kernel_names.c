/* The kernel's symbols and strings that hits point to. An id is the low half of the address. */
#include "base/scoped.h"
#include "event/tracepoint.h"

struct kernel_name {
	u64 address;
	u64 start;
};

static void add_name(struct buffer *batch, enum definition_kind kind, struct kernel_name name,
		     const char *text)
{
	SCOPED_BUFFER struct buffer bytes = { 0 };

	buffer_add(&bytes, &name, sizeof(name));
	buffer_add_text(&bytes, text);
	add_definition(batch, kind, name.address, bytes.bytes, bytes.size);
}

void add_kernel_symbol(struct buffer *batch, u64 address, u64 start, const char *name)
{
	add_name(batch, DEFINE_KERNEL_SYMBOL, (struct kernel_name){ address, start }, name);
}

void add_kernel_string(struct buffer *batch, u64 address, const char *text)
{
	add_name(batch, DEFINE_KERNEL_STRING, (struct kernel_name){ address, address }, text);
}

static const char *name_at(const struct definitions *definitions, enum definition_kind kind,
			   u64 address, u64 *start)
{
	const struct definition *definition = definitions_find(definitions, kind, address);
	struct kernel_name name;

	if (!definition || definition->size < sizeof(name))
		return NULL;
	memcpy(&name, definition->bytes, sizeof(name));
	*start = name.start;
	return name.address == address ? definition->bytes + sizeof(name) : NULL;
}

const char *kernel_symbol_at(const struct definitions *definitions, u64 address, u64 *start)
{
	const char *name = name_at(definitions, DEFINE_KERNEL_SYMBOL, address, start);

	/* A symbol is printed as it is, so it must not hold commands for a terminal. */
	for (const char *c = name; c && *c; c++) {
		if ((u8)*c < ' ' || *c == 0x7f)
			return NULL;
	}
	return name;
}

const char *kernel_string_at(const struct definitions *definitions, u64 address)
{
	u64 start;

	return name_at(definitions, DEFINE_KERNEL_STRING, address, &start);
}
