/* Requests to the device mapper. */
#include <linux/dm-ioctl.h>
#include <linux/ioctl.h>

#include "ioctl.h"

static void send_message(unsigned int request, unsigned int targets, const void *data, size_t size)
{
	struct dm_ioctl *header = filled(sizeof(*header) + size, 0, 0);

	*header = (struct dm_ioctl){ { DM_VERSION_MAJOR, 1, 2 },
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
	send_message(DM_LIST_VERSIONS, 0, (uint32_t[]){ 20, 1, 2, 3, 'a', 0, 4, 5, 6, 'b' }, 40);
	send_message(DM_TARGET_MSG, 0, "\5\0\0\0\0\0\0\0hello", 14);
	send_message(DM_DEV_RENAME, 0, "other", 6);
}

int main(void)
{
	return fail_then_succeed(requests);
}
