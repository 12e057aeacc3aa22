#include "lock.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void keep_lock_across_fork(void)
{
    pthread_atfork(take_lock, drop_lock, drop_lock);
}
