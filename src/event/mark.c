#include "event/mark.h"

#include <sys/param.h>

#include "abi/mark_buffer.h"
#include "event/mark_format.h"
#include "event/value.h"

/* A kind of a later version shows as its text. */
enum mark_kind mark_kind_of(const struct event *event)
{
	unsigned int kind = event->record->flags & MARK_KIND_MASK;

	return kind < MARK_KIND_COUNT ? kind : MARK_MESSAGE;
}

/* Returns false if some of it cannot be read. */
static bool add_text(struct bounded_text *out, const struct event *event, const struct piece *piece)
{
	const char *start = piece_bytes(piece), *end = start + piece->size;

	if (piece->kind == PIECE_MARK_TEXT) {
		out->next = mempcpy(out->next, start, MIN(end - start, out->end - out->next));
		return true;
	}
	if (piece->kind == PIECE_MARK_FORMAT)
		return piece->key <= piece->size &&
		       format_packed(out, (struct packed){ start, start + piece->key },
				     (struct packed){ start + piece->key, end });

	const struct definition *site =
		definitions_find(event->definitions, DEFINE_MARK_SITE, piece->key);

	return piece->kind == PIECE_MARK_ARGUMENTS && site &&
	       format_packed(out, (struct packed){ site->bytes, site->bytes + site->size },
			     (struct packed){ start, end });
}

static void read_value(struct mark *mark, u64 bits, bool is_real)
{
	mark->is_integer = !is_real;
	mark->integer = is_real ? 0 : (s64)bits;
	mark->value = (double)mark->integer;
	if (is_real)
		memcpy(&mark->value, &bits, sizeof(bits));
}

/* Does not split a UTF-8 character. */
static size_t cut_size(const char *text)
{
	for (size_t size = MARK_TEXT_LIMIT; size > MARK_TEXT_LIMIT - 4; size--) {
		if ((text[size] & 0xc0) != 0x80)
			return size;
	}
	return MARK_TEXT_LIMIT;
}

void mark_read(const struct event *event, struct mark *mark)
{
	struct pieces pieces = pieces_of(event->record, sizeof(struct mark_record));
	const struct piece *piece = pieces_next(&pieces, NULL);
	struct bounded_text out = { mark->text, mark->text + sizeof(mark->text) - 1 };
	unsigned int flags = event->record->flags;

	mark->kind = mark_kind_of(event);
	mark->unreadable = !piece || !add_text(&out, event, piece) || flags & MARK_UNREADABLE;
	read_value(mark, piece && mark->kind == MARK_COUNTER ? piece->key : 0, flags & MARK_REAL);
	mark->size = out.next - mark->text;
	if (mark->size && out.next[-1] == '\n' && !(flags & MARK_CUT))
		mark->size--;
	mark->cut = mark->size > MARK_TEXT_LIMIT || flags & MARK_CUT;
	if (mark->size > MARK_TEXT_LIMIT)
		mark->size = cut_size(mark->text);
	mark->text[mark->size] = '\0';
}

void write_counter(struct writer *out, const struct mark *mark)
{
	static const struct value_type real = { .kind = VALUE_FLOAT, .size = sizeof(double) };

	if (mark->is_integer)
		write_number(out, mark->integer, NUMBER_SIGNED);
	else
		write_value(out, &(struct point_value){ .type = &real,
							.state = VALUE_WHOLE,
							.bytes = (const u8 *)&mark->value,
							.size = sizeof(double) });
}

bool call_is_mark(const struct call *call)
{
	const u64 *args = call->entry->args;
	struct pieces pieces = pieces_of(&call->entry->task.head, sizeof(*call->entry));

	if (!call_failed(call) || !call->name)
		return false;
	if (!strcmp(call->name, "prctl"))
		return (u32)args[0] == SPOOR_MAGIC ||
		       ((u32)args[0] == OPTION_MARK && args[1] >= LOWEST_ADDRESS);
	for (int i = 0; i < 2 && (strstr(call->name, "stat") || strstr(call->name, "access"));
	     i++) {
		struct byte_range path = pieces_memory(&pieces, args[i], MARK_PATH_PREFIX_SIZE);

		if (path.size == MARK_PATH_PREFIX_SIZE &&
		    !memcmp(path.bytes, MARK_PATH_PREFIX, path.size))
			return true;
	}
	return false;
}
