/* Requests to trusted execution environments. */
#include <linux/tee.h>

#include "ioctl.h"
#include "seeded.h"

#define TEE_IOC_SHM_REGISTER_FD _IOWR(TEE_IOC_MAGIC, 8, uint64_t[3])

/* The buffer has `head` bytes, which end with the count of the parameters after them. */
static void try_buffer(unsigned int request, size_t head)
{
	uint32_t count = seeded_below(4), words[64];
	size_t size = head + count * sizeof(struct tee_ioctl_param);

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = seeded_below(8);
	words[head / 4 - 1] = count;
	for (uint32_t i = 0; i < count; i++) {
		uint64_t type = seeded_below(15) | ONE_OF(0, 0, 0, TEE_IOCTL_PARAM_ATTR_META);

		memcpy(&words[head / 4 + 8 * i], &type, sizeof(type));
	}

	size_t readable = seeded_below(8) ? size : seeded_below(size);
	struct tee_ioctl_buf_data *buffer = seeded_room(sizeof(*buffer));

	buffer->buf_ptr = (uintptr_t)memcpy(seeded_room(readable), words, readable);
	buffer->buf_len = seeded_below(8) ? size : ONE_OF(0, size + 1, size + (1ULL << 32));
	IOCTL(request, buffer);
}

static void requests(void)
{
	TRY_REQUESTS(0, TEE_IOC_VERSION, TEE_IOC_SHM_ALLOC, TEE_IOC_SHM_REGISTER, TEE_IOC_INVOKE,
		     TEE_IOC_SHM_REGISTER_FD, TEE_IOC_CANCEL, TEE_IOC_CLOSE_SESSION);
	FOR_ROUNDS(16)
	{
		try_buffer(TEE_IOC_OPEN_SESSION, sizeof(struct tee_ioctl_open_session_arg));
		try_buffer(TEE_IOC_INVOKE, sizeof(struct tee_ioctl_invoke_arg));
		try_buffer(TEE_IOC_SUPPL_RECV, sizeof(struct tee_iocl_supp_recv_arg));
		try_buffer(TEE_IOC_SUPPL_SEND, sizeof(struct tee_iocl_supp_send_arg));
	}
}

int main(void)
{
	return fail_then_succeed(requests);
}
