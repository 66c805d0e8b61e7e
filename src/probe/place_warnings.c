#include "probe/place_warnings.h"

#include "base/memory.h"
#include "base/scoped.h"
#include "symbol/elf/demangle.h"

#define NAMED_COPIES 6	  /* for each kind of doubt */
#define TOLD_SINGLY 3	  /* functions with one kind of caveat */
#define NAMES_LENGTH 420  /* so that all kinds fit in one message */
#define DOUBTS_LENGTH 900 /* likewise */

/* Each is followed by the copies that it is about, unless it is about the function. */
static const char *const reasons[DOUBT_KIND_COUNT] = {
	[DOUBT_MISSING] = "the compiler has left no code for the line in",
	[DOUBT_BYPASSED] = "some paths may go round its code in",
	[DOUBT_SHARED] = "it shares its address with another line in",
	[DOUBT_MOVED] = "its code has been moved among other lines in",
	[DOUBT_COPIED] = "its code has been copied or scattered in",
	[DOUBT_LOOP] = "it may fire once for a loop or on each turn in",
	[DOUBT_NO_EFFECT] = "inlined calls without a side effect may have left no code",
	[DOUBT_MERGED] = "code without a line may be a merged copy of that in",
	[DOUBT_VANISHED] = "its inlined calls have left no code, so it is probed only in",
	[DOUBT_RECURSION] = "calls of the function by itself may have become a loop in",
	[DOUBT_SWITCH] = "its test may have become part of another line's switch in",
};

/* Each completes "5 of the functions that match 'f*' ". */
static const char *const summaries[CAVEAT_KIND_COUNT] = {
	[CAVEAT_OTHER_CODE] = "share their code with others, whose calls are reported too",
	[CAVEAT_INLINED] = "are also inlined, and those calls are not reported",
	[CAVEAT_COUNT_OFF] = "are so optimised that their number of hits may be off",
};

void caveats_add(struct caveats *caveats, const struct places *places, enum caveat_kind kind,
		 const char *function, char *text)
{
	if (text)
		APPEND(caveats->items, caveats->count,
		       ((struct caveat){ kind, places->count - 1, copy_string(function), text }));
}

static void add_copy(struct buffer *text, struct binary *binary, const struct doubt *doubt)
{
	const struct symbol *symbol = binary_symbol_at(binary, doubt->address);
	SCOPED_MEMORY char *name =
		symbol ? demangle(symbol->name, false)
		       : format_string("%#llx", (unsigned long long)doubt->address);

	buffer_printf(text, " %s", name);
	if (doubt->call_file && doubt->call_line)
		buffer_printf(text, " (inlined at %s:%d)", basename(doubt->call_file),
			      doubt->call_line);
	if (doubt->other_line)
		buffer_printf(text, " (with line %d)", doubt->other_line);
}

/* Returns whether it has named all the copies. */
static bool add_reason(struct buffer *text, struct buffer *all, struct binary *binary,
		       const struct sites *sites, enum doubt_kind kind)
{
	size_t named = 0, others = 0;

	for (size_t i = 0; i < sites->doubt_count; i++) {
		SCOPED_BUFFER struct buffer copy = { 0 };

		if (sites->doubts[i].kind != kind)
			continue;
		if (kind != DOUBT_NO_EFFECT)
			add_copy(&copy, binary, &sites->doubts[i]);
		else if (named)
			break;
		buffer_printf(all, "  may be off: %s%s\n", reasons[kind], buffer_text(&copy));
		if (!named)
			buffer_printf(text, "%s%s%s", text->size ? "; " : "", reasons[kind],
				      buffer_text(&copy));
		else if (named < NAMED_COPIES && text->size < DOUBTS_LENGTH)
			buffer_printf(text, ",%s", buffer_text(&copy));
		else
			others++;
		named++;
	}
	if (others)
		buffer_printf(text, " and %zu more", others);
	return !others;
}

void caveats_add_doubts(struct caveats *caveats, struct places *places, struct binary *binary,
			const char *name, const struct sites *sites)
{
	SCOPED_BUFFER struct buffer text = { 0 };
	bool is_whole = true;

	if (!sites->doubt_count)
		return;
	for (enum doubt_kind kind = 0; kind < DOUBT_KIND_COUNT; kind++)
		is_whole &= add_reason(&text, &places->items[places->count - 1].doubts, binary,
				       sites, kind);
	caveats_add(caveats, places, CAVEAT_COUNT_OFF, name,
		    format_string(
			    "the number of hits of '%s' may be off, as the code is optimised: %s%s",
			    name, buffer_text(&text),
			    is_whole ? "" : "; 'spoor probe -n' names all"));
}

static void add_warning(struct place *place, const char *text)
{
	SCOPED_MEMORY char *earlier = place->warning;

	place->warning = earlier ? format_string("%s; and %s", earlier, text) : copy_string(text);
}

static void add_summary(const struct caveats *caveats, enum caveat_kind kind, size_t count,
			struct places *places, const struct spec *spec)
{
	SCOPED_BUFFER struct buffer text = { 0 };
	const char *separator = ": ";
	size_t room = kind == CAVEAT_COUNT_OFF ? DOUBTS_LENGTH : NAMES_LENGTH;

	buffer_printf(&text, "%zu of the functions that match '%s' %s", count, spec->function.text,
		      summaries[kind]);
	for (size_t i = 0; i < caveats->count && text.size < room; i++) {
		if (caveats->items[i].kind != kind)
			continue;
		buffer_printf(&text, "%s%s", separator, caveats->items[i].function);
		separator = ", ";
		count--;
	}
	if (count)
		buffer_printf(&text, " and %zu more", count);
	if (kind == CAVEAT_COUNT_OFF)
		buffer_add_text(&text, "; 'spoor probe -n' says where and why");
	add_warning(places->items, buffer_text(&text));
}

void caveats_finish(struct caveats *caveats, struct places *places, const struct spec *spec)
{
	size_t counts[CAVEAT_KIND_COUNT] = { 0 };

	for (size_t i = 0; i < caveats->count; i++)
		counts[caveats->items[i].kind]++;
	for (size_t i = 0; i < caveats->count; i++) {
		const struct caveat *caveat = &caveats->items[i];

		if (counts[caveat->kind] <= TOLD_SINGLY)
			add_warning(&places->items[caveat->place], caveat->text);
	}
	for (enum caveat_kind kind = 0; kind < CAVEAT_KIND_COUNT; kind++) {
		if (counts[kind] > TOLD_SINGLY)
			add_summary(caveats, kind, counts[kind], places, spec);
	}
	for (size_t i = 0; i < caveats->count; i++) {
		free(caveats->items[i].function);
		free(caveats->items[i].text);
	}
	free(caveats->items);
}
