#pragma once

#include <pthread.h>

/* A thread that is preempted with this lock does not hold up a real-time one. */
static inline void init_inheriting_mutex(pthread_mutex_t *mutex)
{
	pthread_mutexattr_t kind;

	pthread_mutexattr_init(&kind);
	pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
	if (pthread_mutex_init(mutex, &kind))
		pthread_mutex_init(mutex, NULL);
}
