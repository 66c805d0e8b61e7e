/* System V semaphores, message queues and shared memory. No call reaches the kernel. */
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

#include "support.h"

static void *patterned(size_t size, int first)
{
	unsigned char *bytes = edge_alloc(size);

	for (size_t i = 0; i < size; i++)
		bytes[i] = first + i;
	return bytes;
}

static void controls(void *buffer)
{
	for (int command = -1; command < 22; command++) {
		int operation = command | (command % 2 ? 0x100 : 0);

		CALL(SYS_semctl, DIRTY(-1), DIRTY(2), DIRTY(operation), buffer);
		CALL(SYS_msgctl, DIRTY(-1), DIRTY(operation), buffer);
		CALL(SYS_shmctl, DIRTY(-1), DIRTY(operation), buffer);
	}
}

static void operations(void)
{
	struct sembuf steps[] = { { 65535, -2, -1 }, { 1, 1, SEM_UNDO }, { 0, 0, 1 } };
	struct timespec *timeout = EDGE_NEW(struct timespec, 1, -2);
	void *message = patterned(48, 'a');

	for (int count = 0; count < 5; count++) {
		CALL(SYS_semop, 1, EDGE_COPY(steps), DIRTY(count));
		CALL(SYS_semtimedop, 1, EDGE_COPY(steps), count, count ? timeout : UNREADABLE);
	}
	for (int size = 0; size < 50; size += 10) {
		CALL(SYS_msgsnd, 1, message + 8, size, DIRTY(size << 9));
		CALL(SYS_msgrcv, 1, message, size, -size, size << 9);
	}
	CALL(SYS_msgsnd, 1, message + 36, 4, -1);
	CALL(SYS_shmat, DIRTY(1), UNREADABLE, -1);
	CALL(SYS_shmat, 1, 0, 1);
	CALL(SYS_shmdt, UNREADABLE);
}

#define IPC_CALLS                                                                              \
	SYS_semget, SYS_semop, SYS_semtimedop, SYS_semctl, SYS_msgget, SYS_msgsnd, SYS_msgrcv, \
		SYS_msgctl, SYS_shmget, SYS_shmat, SYS_shmdt, SYS_shmctl

int main(void)
{
	FAKE_CALLS(IPC_CALLS);
	controls(patterned(120, 1));
	controls(patterned(120, 0x80));
	controls(memset(edge_alloc(120), 0xff, 120));
	controls(patterned(104, 1));
	controls(patterned(40, 1));
	controls(NULL);
	operations();

	FAIL_CALLS(EINVAL, IPC_CALLS);
	controls(patterned(120, 1));
	operations();
	for (int bit = 0; bit <= 32; bit++) {
		CALL(SYS_semget, 1UL << bit, DIRTY(-1), 1UL << bit | IPC_CREAT);
		CALL(SYS_msgget, IPC_PRIVATE, 1UL << bit | IPC_EXCL | 0600);
		CALL(SYS_shmget, -1, -1, 1UL << bit);
	}
	CALL(SYS_semget);
	CALL(SYS_msgget, -1, -1);
	CALL(SYS_shmget, 0, 0, -1);
	return 0;
}
