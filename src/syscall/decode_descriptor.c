/* Descriptors, named as /proc/PID/fd would have named them at the moment of the call. */
#include <string.h>
#include <sys/stat.h>

#include "abi/descriptor.h"
#include "event/descriptor_path.h"
#include "syscall/decode_internal.h"
#include "syscall/descriptor_details.h"

#define SHORT_PATH_SIZE 512
#define PATH_SLACK 512 /* for what is put round a name, and what buffer_printf() reserves */

static const char *label_of(struct decoder *d, u64 key)
{
	const struct piece *piece =
		decoder_piece(d, PIECE_DESCRIPTOR, key, sizeof(struct descriptor_info) + 1);
	const struct descriptor_info *info = piece ? piece_bytes(piece) : NULL;

	if (!info || !(info->flags & DESCRIPTOR_PSEUDO) || ((const char *)info)[piece->size - 1])
		return "";
	return (const char *)(info + 1);
}

const char *descriptor_label(struct decoder *d, int number)
{
	return label_of(d, number);
}

void decode_descriptor(struct decoder *d, const struct type *type, int number)
{
	struct descriptor descriptor = { number, type->options & TYPE_DIRECTORY };
	struct task_id owner = { type->format, type->length ? (int)evaluate(d, type->length) : 0 };
	const struct piece *piece = NULL;

	/* The filters ask what the call does with the caller's own files. */
	if (owner.role != ID_CALLER && d->part == CALL_INPUTS)
		return write_number(d->out, number, NUMBER_SIGNED);

	u64 key = descriptor_key(owner, number);

	if (d->limits.paths && (number >= 0 || descriptor.is_directory) &&
	    (u32)owner.number < OWNER_LIMIT)
		piece = decoder_piece(d, PIECE_DESCRIPTOR, key, sizeof(struct descriptor_info));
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
		const struct piece *detail = decoder_piece(d, PIECE_DESCRIPTOR_DETAIL, key,
							   sizeof(struct descriptor_detail));

		add_descriptor_details(d, &descriptor, info, label_of(d, key),
				       detail ? piece_bytes(detail) : NULL, &details);
	}
	write_descriptor(d->out, &descriptor);
	if (path.bytes != room)
		buffer_free(&path);
	buffer_free(&details);
}
