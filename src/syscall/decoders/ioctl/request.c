/* The name of a request: several if drivers share its number, or else the parts of the number. */
#include <asm/ioctl.h>
#include <linux/major.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "abi/descriptor.h"
#include "base/memory.h"
#include "syscall/decoders/shared.h"

struct request_name {
	char text[768];
	size_t length;
};

static void add_name(struct request_name *name, const char *text)
{
	size_t room = sizeof(name->text) - name->length;
	size_t size =
		snprintf(name->text + name->length, room, "%s%s", name->length ? " or " : "", text);

	name->length += size < room ? size : room - 1;
}

/* `first` to `last` are values of the request's lowest byte. */
struct request_family {
	const char *name;
	u8 direction, type, first, last;
	enum {
		BY_SIZE,
		BY_NUMBER,
		BY_AXIS,
		BY_EVENT_AND_SIZE
	} parameters;
};

#define READ_WRITE (_IOC_READ | _IOC_WRITE)

/* The requests whose macros take arguments. */
static const struct request_family families[] = {
	{ "EVIOCGNAME", _IOC_READ, 'E', 0x06, 0x06 },
	{ "EVIOCGPHYS", _IOC_READ, 'E', 0x07, 0x07 },
	{ "EVIOCGUNIQ", _IOC_READ, 'E', 0x08, 0x08 },
	{ "EVIOCGPROP", _IOC_READ, 'E', 0x09, 0x09 },
	{ "EVIOCGMTSLOTS", _IOC_READ, 'E', 0x0a, 0x0a },
	{ "EVIOCGKEY", _IOC_READ, 'E', 0x18, 0x18 },
	{ "EVIOCGLED", _IOC_READ, 'E', 0x19, 0x19 },
	{ "EVIOCGSND", _IOC_READ, 'E', 0x1a, 0x1a },
	{ "EVIOCGSW", _IOC_READ, 'E', 0x1b, 0x1b },
	{ "EVIOCGBIT", _IOC_READ, 'E', 0x20, 0x3f, BY_EVENT_AND_SIZE },
	{ "EVIOCGABS", _IOC_READ, 'E', 0x40, 0x7f, BY_AXIS },
	{ "EVIOCSABS", _IOC_WRITE, 'E', 0xc0, 0xff, BY_AXIS },
	{ "HIDIOCGRAWNAME", _IOC_READ, 'H', 0x04, 0x04 },
	{ "HIDIOCGRAWPHYS", _IOC_READ, 'H', 0x05, 0x05 },
	{ "HIDIOCSFEATURE", _IOC_READ, 'H', 0x06, 0x06 },
	{ "HIDIOCSFEATURE", READ_WRITE, 'H', 0x06, 0x06 },
	{ "HIDIOCGFEATURE", READ_WRITE, 'H', 0x07, 0x07 },
	{ "HIDIOCGRAWUNIQ", _IOC_READ, 'H', 0x08, 0x08 },
	{ "HIDIOCGPHYS", _IOC_READ, 'H', 0x12, 0x12 },
	{ "MIXER_READ", _IOC_READ, 'M', 0x00, 0xff, BY_NUMBER },
	{ "MIXER_WRITE", _IOC_WRITE, 'M', 0x00, 0xff, BY_NUMBER },
	{ "UI_GET_SYSNAME", _IOC_READ, 'U', 0x2c, 0x2c },
	{ "JSIOCGNAME", _IOC_READ, 'j', 0x13, 0x13 },
	{ "SPI_IOC_MESSAGE", _IOC_WRITE, 'k', 0x00, 0x00 },
};

static const char *spell_index(struct decoder *d, char text[static 32], enum type_id id, u32 index)
{
	const struct type *type = type_of(d, id);
	const char *name = enum_name(type, index);

	if (name)
		return name;
	if (!index || d->out->constants == CONSTANTS_BOTH || !d->out->for_people)
		snprintf(text, 32, "%#x", index);
	else
		snprintf(text, 32, "%#x /* %s */", index, type->names->unknown);
	return text;
}

static void add_family_member(struct decoder *d, struct request_name *name,
			      const struct request_family *family, u32 request)
{
	u32 index = _IOC_NR(request) - family->first, size = _IOC_SIZE(request);
	char text[96], spelled[32];

	if (family->parameters == BY_AXIS)
		snprintf(text, sizeof(text), "%s(%s)", family->name,
			 spell_index(d, spelled, TYPE_evdev_axis, index));
	else if (family->parameters == BY_EVENT_AND_SIZE)
		snprintf(text, sizeof(text), "%s(%s, %u)", family->name,
			 index ? spell_index(d, spelled, TYPE_evdev_event, index) : "0", size);
	else
		snprintf(text, sizeof(text), "%s(%u)", family->name,
			 family->parameters == BY_SIZE ? size : index);
	add_name(name, text);
}

/* The table is sorted by number; the names of one number are listed alphabetically. */
static void add_listed_names(struct request_name *name, const struct names *names, u32 request)
{
	const struct name *first = first_name_from(names, request),
			  *end = names->entries + names->count;
	const char *last = "";

	for (;;) {
		const char *next = NULL;

		for (const struct name *at = first; at < end && at->value == request; at++) {
			if (strcmp(at->name, last) > 0 && (!next || strcmp(at->name, next) < 0))
				next = at->name;
		}
		if (!next)
			return;
		add_name(name, last = next);
	}
}

static bool is_terminal(const struct descriptor_info *info)
{
	if (!info || !S_ISCHR(info->mode))
		return false;

	u32 major = info->device >> 20;

	return major == PTY_SLAVE_MAJOR || major == TTY_MAJOR || major == TTYAUX_MAJOR ||
	       (major >= UNIX98_PTY_SLAVE_MAJOR &&
		major < UNIX98_PTY_SLAVE_MAJOR + UNIX98_PTY_MAJOR_COUNT);
}

static void find_name(struct decoder *d, struct request_name *name, u32 request, int fd)
{
	const char *sole = enum_name(type_of(d, TYPE_ioctl_compat_name), request);

	if (fd >= 0 && is_terminal(descriptor_info(d, fd)))
		sole = enum_name(type_of(d, TYPE_ioctl_terminal_name), request);
	if (sole)
		return add_name(name, sole);
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		const struct request_family *family = &families[i];

		if (_IOC_TYPE(request) == family->type && _IOC_DIR(request) == family->direction &&
		    _IOC_NR(request) >= family->first && _IOC_NR(request) <= family->last)
			add_family_member(d, name, family, request);
	}
	add_listed_names(name, type_of(d, TYPE_ioctl_name)->names, request);
}

static void write_parts(struct decoder *d, struct value value)
{
	static const char *const directions[] = {
		[_IOC_NONE] = "_IOC_NONE",
		[_IOC_READ] = "_IOC_READ",
		[_IOC_WRITE] = "_IOC_WRITE",
		[READ_WRITE] = "_IOC_READ|_IOC_WRITE",
	};
	u32 request = value_number(value);

	write_begin_labelled(d->out, GROUP_CALL, "_IOC");
	write_field(d->out, "dir");
	write_word(d->out, directions[_IOC_DIR(request)]);
	write_member(d, "type", TYPE_x64, _IOC_TYPE(request));
	write_member(d, "nr", TYPE_x64, _IOC_NR(request));
	write_member(d, "size", TYPE_x64, _IOC_SIZE(request));
	write_end(d->out);
}

/* The parameter is the descriptor, if its kind decides the name; else -1. */
void decode_ioctl_request(struct decoder *d, struct value value)
{
	u32 request = value_number(value);
	struct request_name name;

	name.length = 0;
	find_name(d, &name, request, (int)d->parameters[0]);
	if (name.length)
		return write_constant(d->out, (struct constant){ request, NUMBER_HEX, name.text });
	write_forms(d, value, write_hex_number, write_parts);
}
