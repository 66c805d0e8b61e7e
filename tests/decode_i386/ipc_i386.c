/* System V IPC, by its own calls and through ipc(). */
#include <linux/ipc.h>
#include <linux/msg.h>
#include <linux/sem.h>
#include <linux/shm.h>

#include "support_i386.h"

#define VERSION_1 (1 << 16)

struct control {
	int command;
	size_t size;
};

static void use_semaphores(void)
{
	static const struct control controls[] = {
		{ IPC_SET, sizeof(struct semid64_ds) },
		{ IPC_STAT, sizeof(struct semid64_ds) },
		{ SEM_STAT_ANY, sizeof(struct semid64_ds) },
		{ SEM_INFO, sizeof(struct seminfo) },
		{ GETALL, 2 },
	};
	void *operation = EDGE_NEW(struct sembuf, 1, -2, SEM_UNDO);

	FAKED(SYS_ipc, SEMGET, BOGUS, 2, IPC_CREAT | 0600);
	FAKED(SYS_ipc, SEMOP, 1, 1, 0, operation);
	FAKED(SYS_ipc, SEMTIMEDOP, 1, 2, 0, operation, TIME32);
	FAKED(SYS_semtimedop_time64, 1, operation, 1, TIME64);
	for (size_t i = 0; i < ARRAY_SIZE(controls); i++) {
		void *argument = edge_pattern(controls[i].size);

		FAKED(SYS_ipc, SEMCTL, 1, 2, IPC_64 | controls[i].command, LONGS(WORD(argument)));
		FAKED(SYS_semctl, 1, 2, IPC_64 | controls[i].command, argument);
	}
}

static void use_queues(void)
{
	static const struct control controls[] = {
		{ IPC_SET, sizeof(struct msqid64_ds) },
		{ IPC_STAT, sizeof(struct msqid64_ds) },
		{ MSG_INFO, sizeof(struct msginfo) },
	};
	void *message = LONGS(BOGUS, 0x64636261);

	FAKED(SYS_ipc, MSGGET, IPC_PRIVATE, 0600);
	FAKED(SYS_ipc, MSGSND, 1, 4, IPC_NOWAIT, message);
	FAKED(SYS_ipc, MSGRCV, 1, 4, MSG_NOERROR, LONGS(WORD(message), BOGUS));
	FAKED(SYS_ipc, MSGRCV | VERSION_1, 1, 4, MSG_NOERROR, message, BOGUS);
	FAKED(SYS_msgsnd, 1, message, 4, 0);
	FAKED(SYS_msgrcv, 1, message, 4, BOGUS, 0);
	for (size_t i = 0; i < ARRAY_SIZE(controls); i++) {
		void *argument = edge_pattern(controls[i].size);

		FAKED(SYS_ipc, MSGCTL, 1, IPC_64 | controls[i].command, 0, argument);
		FAKED(SYS_msgctl, 1, IPC_64 | controls[i].command, argument);
	}
}

static void share_memory(void)
{
	static const struct control controls[] = {
		{ IPC_SET, sizeof(struct shmid64_ds) },
		{ IPC_STAT, sizeof(struct shmid64_ds) },
		{ IPC_INFO, sizeof(struct shminfo64) },
		{ SHM_INFO, sizeof(struct shm_info) },
	};

	FAKED(SYS_ipc, SHMGET, BOGUS, BOGUS, SHM_HUGETLB | 0600);
	FAKED(SYS_ipc, SHMAT, 1, SHM_RDONLY, LONGS(0xdeadb000), BOGUS);
	FAKED(SYS_ipc, SHMDT, 0, 0, 0, BOGUS);
	for (size_t i = 0; i < ARRAY_SIZE(controls); i++) {
		void *argument = edge_pattern(controls[i].size);

		FAKED(SYS_ipc, SHMCTL, 1, IPC_64 | controls[i].command, 0, argument);
		FAKED(SYS_shmctl, 1, IPC_64 | controls[i].command, argument);
	}
}

int main(void)
{
	use_semaphores();
	use_queues();
	share_memory();
	FAKED(SYS_ipc, 99, 1, 2, 3, 4, 5);
	FAKED(SYS_ipc, 99 | VERSION_1, 1, 2, 3, 4, 5);
	return 0;
}
