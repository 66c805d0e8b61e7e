/* Works out terms for a hit. */
#include <arpa/inet.h>
#include <ctype.h>
#include <sys/param.h>

#include "event/print/terms.h"
#include "event/tracepoint.h"

static const struct term *chosen(struct print_run *run, const struct term *term)
{
	return term->parts[term_number(run, term->parts[0]) ? 1 : 2];
}

static struct byte_range range_of(struct print_run *run, const struct term *term)
{
	struct byte_range range = point_hit_bytes(run->hit, term->place, term->offset, term->size);

	run->failed |= range.rest == ABSENT_UNREADABLE;
	return range;
}

const u8 *term_bytes(struct print_run *run, const struct term *term, u64 count)
{
	struct byte_range range = range_of(run, term);

	run->failed |= count > range.size;
	return run->failed ? NULL : range.bytes;
}

static u64 element_of(struct print_run *run, const struct term *array, u32 index, u32 size)
{
	const u8 *bytes = term_bytes(run, array, (index + 1ULL) * size);

	return bytes ? load_unsigned(bytes + (size_t)index * size, size) : 0;
}

static u64 raw_number(struct print_run *run, const struct term *term)
{
	switch (term->kind) {
	case TERM_INTEGER:
		return load_unsigned(run->hit->data + term->offset, term->size);
	case TERM_OPERATION:
		return arithmetic(term->constant, term_number(run, term->parts[0]),
				  term_number(run, term->parts[1]));
	case TERM_ELEMENT:
		return element_of(run, term->parts[0], term_number(run, term->parts[1]),
				  term->type.size);
	case TERM_CHOICE:
		return term_number(run, chosen(run, term));
	default:
		return 0;
	}
}

u64 term_number(struct print_run *run, const struct term *term)
{
	return term->kind == TERM_CONSTANT ? term->constant
					   : fit_to(term->type, raw_number(run, term));
}

static void add_unnamed(struct buffer *buffer, u64 value)
{
	buffer_add_text(buffer, "0x");
	buffer_add_hex(buffer, value, 0);
}

static void add_flags(struct buffer *buffer, const struct term *term, u64 value)
{
	const char *delimiter = "";

	for (size_t i = 0; i < term->name_count; i++) {
		const struct value_name *name = &term->names[i];

		if (!name->value || (value & name->value) != name->value)
			continue;
		buffer_add_text(buffer, delimiter);
		buffer_add_text(buffer, name->name);
		delimiter = term->text;
		value &= ~name->value;
	}
	if (value) {
		buffer_add_text(buffer, delimiter);
		add_unnamed(buffer, value);
	}
}

static void add_symbol(struct buffer *buffer, const struct term *term, u64 value)
{
	for (size_t i = 0; i < term->name_count; i++) {
		if (term->names[i].value == value)
			return buffer_add_text(buffer, term->names[i].name);
	}
	add_unnamed(buffer, value);
}

/* The kernel lists its strings with their last newline escaped. */
static void add_kernel_text(struct print_run *run, u64 address)
{
	const char *text = kernel_string_at(run->hit->definitions, address);
	size_t size = text ? strlen(text) : 0;

	if (!address)
		return buffer_add_text(run->buffer, "(null)");
	if (!text)
		return buffer_add_hex(run->buffer, address, 0);
	buffer_add(run->buffer, text,
		   size >= 2 && !strcmp(text + size - 2, "\\n") ? size - 2 : size);
}

void term_add_hex(struct print_run *run, const struct term *bytes, u64 count, const char *between)
{
	const u8 *start = term_bytes(run, bytes, count);

	for (u64 i = 0; start && i < count; i++) {
		buffer_add_text(run->buffer, i ? between : "");
		buffer_add_hex(run->buffer, start[i], 2);
	}
}

static void add_array(struct print_run *run, const struct term *term)
{
	u64 count = term_number(run, term->parts[1]), size = term_number(run, term->parts[2]);

	run->failed |= !size || size > sizeof(u64) || !powerof2(size);
	for (u32 i = 0; i < count && !run->failed; i++) {
		buffer_add_text(run->buffer, i ? " " : "");
		buffer_add_unsigned(run->buffer, element_of(run, term->parts[0], i, size));
	}
}

static void add_bitmask(struct buffer *buffer, struct byte_range mask)
{
	for (u32 i = mask.size; i--;) {
		buffer_add_hex(buffer, mask.bytes[i], 2);
		if (i && i % 4 == 0)
			buffer_add_char(buffer, ',');
	}
}

void term_add_bit_list(struct print_run *run, const struct term *bytes, u64 bit_count)
{
	const u8 *bits = term_bytes(run, bytes, howmany(bit_count, 8));
	const char *comma = "";

	for (u64 first = 0, end; bits && first < bit_count; first = end + 1) {
		for (end = first; end < bit_count && isset(bits, end);)
			end++;
		if (end == first)
			continue;
		buffer_printf(run->buffer, end - first > 1 ? "%s%llu-%llu" : "%s%llu", comma, first,
			      end - 1);
		comma = ",";
	}
}

void term_add_text(struct print_run *run, const struct term *term)
{
	const struct term *part = term->parts[0];

	switch (term->kind) {
	case TERM_TEXT_CHOICE:
		return term_add_text(run, chosen(run, term));
	case TERM_BYTES: {
		struct byte_range chars = range_of(run, term);

		return buffer_add(run->buffer, chars.bytes,
				  strnlen((const char *)chars.bytes, chars.size));
	}
	case TERM_KERNEL_STRING:
		return add_kernel_text(run, term_number(run, part));
	case TERM_FLAGS:
		return add_flags(run->buffer, term, bits_of(part->type, term_number(run, part)));
	case TERM_SYMBOL:
		return add_symbol(run->buffer, term, term_number(run, part));
	case TERM_HEX:
		return term_add_hex(run, part, term_number(run, term->parts[1]), term->text);
	case TERM_ARRAY:
		return add_array(run, term);
	case TERM_BITMASK:
		return add_bitmask(run->buffer, range_of(run, part));
	case TERM_CPU_LIST:
		return term_add_bit_list(run, part, 8ULL * range_of(run, part).size);
	default:
		return buffer_add_text(run->buffer, term->text);
	}
}

/* Each digit of the pattern, from 0 to f, stands for that byte in hex. */
static void add_pattern(struct buffer *buffer, const u8 *bytes, const char *pattern, bool is_upper)
{
	for (; *pattern; pattern++) {
		if (isxdigit((u8)*pattern))
			buffer_printf(buffer, is_upper ? "%02X" : "%02x",
				      bytes[isdigit((u8)*pattern) ? *pattern - '0'
								  : *pattern - 'a' + 10]);
		else
			buffer_add_char(buffer, *pattern);
	}
}

static void add_ipv4(struct buffer *buffer, const u8 *bytes, const char *letters)
{
	int reversed = strpbrk(letters, "hl") ? 3 : 0;

	for (int i = 0; i < 4; i++) {
		buffer_add_text(buffer, i ? "." : "");
		buffer_add_padded(buffer, bytes[i ^ reversed], *letters == 'i' ? 3 : 0, '0');
	}
}

static void add_ipv6(struct buffer *buffer, const u8 *bytes, const char *letters)
{
	char text[INET6_ADDRSTRLEN];

	if (*letters == 'I' && strchr(letters, 'c'))
		buffer_add_text(buffer, inet_ntop(AF_INET6, bytes, text, sizeof(text)));
	else
		add_pattern(buffer, bytes,
			    *letters == 'I' ? "01:23:45:67:89:ab:cd:ef" : "0123456789abcdef",
			    false);
}

static void add_socket_address(struct print_run *run, const struct term *term, const char *letters)
{
	u64 family = element_of(run, term, 0, sizeof(sa_family_t));
	bool is_ipv6 = family == AF_INET6, has_port = strchr(letters, 'p');

	if (family != AF_INET && !is_ipv6)
		return;

	size_t offset = is_ipv6 ? offsetof(struct sockaddr_in6, sin6_addr)
				: offsetof(struct sockaddr_in, sin_addr);
	const u8 *bytes = term_bytes(run, term, offset + (is_ipv6 ? 16 : 4));

	if (!bytes)
		return;
	buffer_add_text(run->buffer, is_ipv6 && has_port ? "[" : "");
	(is_ipv6 ? add_ipv6 : add_ipv4)(run->buffer, bytes + offset, letters);
	if (has_port)
		buffer_printf(run->buffer, "%s:%u", is_ipv6 ? "]" : "", bytes[2] << 8 | bytes[3]);
}

void term_add_address(struct print_run *run, const struct term *bytes, const char *letters)
{
	char kind = (char)toupper(letters[0]), form = letters[1];

	if (kind == 'I' && form == 'S')
		return add_socket_address(run, bytes, letters);

	const u8 *start = term_bytes(run, bytes, kind == 'M' ? 6 : form == '4' ? 4 : 16);

	if (!start)
		return;
	if (kind == 'I')
		(form == '4' ? add_ipv4 : add_ipv6)(run->buffer, start, letters);
	else if (kind == 'U')
		add_pattern(run->buffer, start,
			    tolower(form) == 'l' ? "3210-54-76-89-abcdef" : "0123-45-67-89-abcdef",
			    isupper(form));
	else if (*letters == 'm')
		add_pattern(run->buffer, start, form == 'R' ? "543210" : "012345", false);
	else
		add_pattern(run->buffer, start,
			    form == 'R'	  ? "5:4:3:2:1:0"
			    : form == 'F' ? "0-1-2-3-4-5"
					  : "0:1:2:3:4:5",
			    false);
}
