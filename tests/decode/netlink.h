/* Builds netlink messages, and hands them to a sendto that the kernel does not run. */
#ifndef TESTS_DECODE_NETLINK_H
#define TESTS_DECODE_NETLINK_H

#include <sys/socket.h>

#include <linux/netlink.h>

#include "support.h"

#define MESSAGE_LIMIT 8192
#define NEST_LIMIT 8

struct message {
	int fd;
	size_t size;
	size_t depth;
	size_t nests[NEST_LIMIT]; /* where the open attributes start */
	unsigned char bytes[MESSAGE_LIMIT];
};

/* strace learns the protocol only of a bound socket. Returns -1 if the kernel lacks it. */
static inline int netlink_socket(int protocol)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK };
	int fd = socket(AF_NETLINK, SOCK_RAW, protocol);

	REQUIRE(fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0);
	return fd;
}

/* Bytes that all differ from their neighbours, and have their top bits set at first. */
static inline const unsigned char *pattern(void)
{
	static unsigned char bytes[512];

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = (unsigned char)(0x81 + i);
	return bytes;
}

/* NULL adds zeros. */
static inline void add_bytes(struct message *message, const void *bytes, size_t size)
{
	message->size = NLMSG_ALIGN(message->size);
	REQUIRE(message->size + size <= MESSAGE_LIMIT);
	if (bytes)
		memcpy(message->bytes + message->size, bytes, size);
	message->size += size;
}

static inline void open_attribute(struct message *message, int type)
{
	message->nests[message->depth++] = NLMSG_ALIGN(message->size);
	add_bytes(message, &(struct nlattr){ 0, (uint16_t)type }, NLA_HDRLEN);
}

static inline void close_attribute(struct message *message)
{
	size_t start = message->nests[--message->depth];

	memcpy(message->bytes + start, &(uint16_t){ message->size - start }, sizeof(uint16_t));
}

static inline void add_attribute(struct message *message, int type, const void *bytes, size_t size)
{
	open_attribute(message, type);
	add_bytes(message, bytes, size);
	close_attribute(message);
}

/* The family's own header is `size` bytes: the family, then zeros. */
static inline struct message new_message(int fd, int type, int flags, int family, size_t size)
{
	struct message message = { .fd = fd };

	add_bytes(&message, &(struct nlmsghdr){ .nlmsg_type = type, .nlmsg_flags = flags },
		  NLMSG_HDRLEN);
	message.bytes[message.size] = (unsigned char)family;
	add_bytes(&message, NULL, size);
	return message;
}

static inline struct message nested(struct message message, int type)
{
	open_attribute(&message, type);
	return message;
}

/* The last `missing` bytes lie in an unmapped page. */
static inline void send_bytes(int fd, const void *bytes, size_t size, size_t missing)
{
	static char *end;

	if (!end) {
		end = (char *)edge_alloc(MESSAGE_LIMIT) + MESSAGE_LIMIT;
		FAIL_CALLS(EPERM, SYS_sendto);
	}
	if (fd >= 0)
		CALL(SYS_sendto, fd, memcpy(end - (size - missing), bytes, size - missing), size);
}

static inline void send_message(struct message message, size_t missing)
{
	while (message.depth)
		close_attribute(&message);
	memcpy(message.bytes, &(uint32_t){ message.size }, sizeof(uint32_t));
	send_bytes(message.fd, message.bytes, message.size, missing);
}

static inline void send_with(struct message message, const void *bytes, size_t size, size_t missing)
{
	add_bytes(&message, bytes, size);
	send_message(message, missing);
}

/* Sends the attributes up to `last` with payloads of several sizes, a few to a message. */
static inline void sweep_attributes(struct message start, int first, int last)
{
	static const size_t sizes[] = { 1, 3, 4, 8, 16, 256 };
	static const uint32_t one = 1;

	for (int type = first; type <= last; type++) {
		struct message message = start;

		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
			add_attribute(&message, type, pattern(), sizes[i]);
		add_attribute(&message, type, &one, sizeof(one));
		add_attribute(&message, type, pattern(), 8);
		send_message(message, 1);
	}
}

/* Sends a family's header whole, short, and unreadable. */
static inline void sweep_header(int fd, int type, int flags, int family, size_t size)
{
	unsigned char header[128];
	struct message message = new_message(fd, type, flags, 0, 0);

	memcpy(header, pattern(), sizeof(header));
	header[0] = (unsigned char)family;
	send_with(message, header, 2, 0);
	send_with(message, header, 2, 1);
	send_with(message, header, size, 0);
	send_with(message, header, size, 1);
}

#endif
