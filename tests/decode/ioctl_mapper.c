/* Requests to the device mapper. */
/* also: -v -s 2 */
#include <linux/dm-ioctl.h>
#include <linux/ioctl.h>

#include "ioctl.h"
#include "seeded.h"

static void send_message(unsigned int request, unsigned int targets, const void *data, size_t size)
{
	struct dm_ioctl *header = filled(sizeof(*header) + size, 0, 0);

	*header = (struct dm_ioctl){ { DM_VERSION_MAJOR, 45, 2 },
				     sizeof(*header) + size,
				     sizeof(*header),
				     targets,
				     7,
				     DM_READONLY_FLAG,
				     9,
				     .dev = 0xfd01,
				     "volume" };
	memcpy(header + 1, data, size);
	IOCTL(request, header);
}

/* Records that may overlap, pass data_size, or run into an unreadable page. */
static void send_seeded_message(unsigned int request, size_t next_offset)
{
	size_t size = ONE_OF(0, 8, 16, 40, 100, 200, 200), step = ONE_OF(16, 24, 48);
	char *bytes = seeded_struct(sizeof(struct dm_ioctl) + size);
	struct dm_ioctl header = { { DM_VERSION_MAJOR, ONE_OF(36, 37) } };

	header.data_size = sizeof(header) + ONE_OF(size, size, size, -7, seeded_below(300));
	header.data_start = sizeof(header) + ONE_OF(0, 0, 0, 0, -8, size, 1 << 30);
	header.target_count = seeded_below(4);
	header.flags = ONE_OF(0, DM_DATA_OUT_FLAG);
	memcpy(bytes, &header, sizeof(header));
	for (size_t at = 0; at + next_offset + sizeof(uint32_t) <= size; at += step) {
		uint32_t next = ONE_OF(step, step, step, at + step, 0, 12);

		memcpy(bytes + sizeof(header) + at + next_offset, &next, sizeof(next));
	}
	IOCTL(request, bytes);
}

static void send_odd_messages(void)
{
	struct dm_ioctl header = { { DM_VERSION_MAJOR }, sizeof(header) };

	IOCTL(DM_VERSION, edge_copy(&header, offsetof(struct dm_ioctl, data)));
	FOR_ROUNDS(20)
	{
		send_seeded_message(DM_TABLE_LOAD, offsetof(struct dm_target_spec, next));
		send_seeded_message(DM_TABLE_STATUS, offsetof(struct dm_target_spec, next));
		send_seeded_message(DM_LIST_DEVICES, offsetof(struct dm_name_list, next));
		send_seeded_message(DM_LIST_VERSIONS, 0);
		send_seeded_message(DM_TABLE_DEPS, 0);
		send_seeded_message(ONE_OF(DM_TARGET_MSG, DM_DEV_RENAME), 0);
	}
}

static void requests(void)
{
	static const struct {
		struct dm_target_spec target;
		char parameters[8];
	} table[] = { { { 0, 8, 0, sizeof(table[0]), "linear" }, "8:0 0" },
		      { { 8, 8, 0, 2 * sizeof(table[0]), "zero" }, "" } };

	for (unsigned int request = DM_VERSION; request <= DM_DEV_ARM_POLL; request++)
		try_request(request, sizeof(struct dm_ioctl));
	for (unsigned int request = DM_VERSION; request <= DM_DEV_ARM_POLL; request++) {
		if (request != DM_DEV_RENAME && request < DM_TARGET_MSG)
			send_message(request, 0, "", 0);
	}
	send_message(DM_TABLE_LOAD, 2, table, sizeof(table));
	send_message(DM_TABLE_STATUS, 2, table, sizeof(table));
	send_message(DM_TABLE_DEPS, 0, (uint64_t[]){ 2, 0x800, 0x810 }, 24);
	send_message(DM_LIST_DEVICES, 0, (uint32_t[]){ 0xfd00, 0, 0, 'a' }, 16);
	send_message(DM_LIST_DEVICES, 0, (uint32_t[]){ 1, 0, 24, 'a', 7, 0, 2, 0, 0, 'b' }, 40);
	send_message(DM_LIST_VERSIONS, 0, (uint32_t[]){ 20, 1, 2, 3, 'a', 0, 4, 5, 6, 'b' }, 40);
	send_message(DM_TARGET_MSG, 0, "\5\0\0\0\0\0\0\0hello", 14);
	send_message(DM_DEV_RENAME, 0, "other", 6);
}

int main(void)
{
	fail_then_succeed(requests);
	send_odd_messages();
	return 0;
}
