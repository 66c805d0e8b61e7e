/* Descriptors, named as /proc/PID/fd would have named them at the moment of the call. */
#include <string.h>
#include <sys/stat.h>

#include "abi/descriptor.h"
#include "event/descriptor_path.h"
#include "syscall/decode_internal.h"
#include "syscall/descriptor_details.h"

#define SHORT_PATH_SIZE 512
#define PATH_SLACK 512 /* for what is put round a name, and what buffer_printf() reserves */

static const struct piece *find_piece(struct decoder *d, enum piece_kind kind, int number,
				      size_t least_size)
{
	const struct piece *piece = pieces_find(d->memory, kind, (s64)number);

	/* Not the other way round: by the exit, an input's number may belong to a new file. */
	if (!piece && d->memory == &d->at_exit)
		piece = pieces_find(&d->at_entry, kind, (s64)number);
	return piece && piece->size >= least_size ? piece : NULL;
}

const struct descriptor_info *descriptor_info(struct decoder *d, int number)
{
	const struct piece *piece =
		find_piece(d, PIECE_DESCRIPTOR, number, sizeof(struct descriptor_info));

	return piece ? piece_bytes(piece) : NULL;
}

const char *descriptor_label(struct decoder *d, int number)
{
	const struct piece *piece =
		find_piece(d, PIECE_DESCRIPTOR, number, sizeof(struct descriptor_info) + 1);
	const struct descriptor_info *info = piece ? piece_bytes(piece) : NULL;

	if (!info || !(info->flags & DESCRIPTOR_PSEUDO) || ((const char *)info)[piece->size - 1])
		return "";
	return (const char *)(info + 1);
}

void decode_descriptor(struct decoder *d, const struct type *type, int number)
{
	struct descriptor descriptor = { number, type->options & TYPE_DIRECTORY };
	const struct piece *piece = NULL;

	if (d->limits.paths && (number >= 0 || descriptor.is_directory))
		piece = find_piece(d, PIECE_DESCRIPTOR, number, sizeof(struct descriptor_info));
	if (!piece)
		return write_descriptor(d->out, &descriptor);

	const struct descriptor_info *info = piece_bytes(piece);
	char room[SHORT_PATH_SIZE + PATH_SLACK];
	struct buffer path = { 0 }, details = { 0 };

	/* A short path never outgrows the room, and so needs no allocation. */
	if (piece->size <= SHORT_PATH_SIZE)
		path = (struct buffer){ room, 0, sizeof(room) };
	descriptor.deleted = add_descriptor_path(&path, info, piece->size);
	descriptor.cut = !(info->flags & DESCRIPTOR_NAMED);
	descriptor.path = buffer_text(&path);

	if (d->limits.details) {
		const struct piece *detail = find_piece(d, PIECE_DESCRIPTOR_DETAIL, number,
							sizeof(struct descriptor_detail));

		add_descriptor_details(d, &descriptor, info, descriptor_label(d, number),
				       detail ? piece_bytes(detail) : NULL, &details);
	}
	write_descriptor(d->out, &descriptor);
	if (path.bytes != room)
		buffer_free(&path);
	buffer_free(&details);
}
