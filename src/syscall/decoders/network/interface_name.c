#include "syscall/decoders/network/interface_name.h"

#include <net/if.h>
#include <time.h>

#define CACHE_SIZE 64

/* An answer is kept for the current second only, as interfaces come, go and are renamed. */
const char *interface_name(unsigned int index)
{
	static struct cached_name {
		unsigned int index;
		time_t asked;
		char name[IF_NAMESIZE];
	} cache[CACHE_SIZE];
	struct cached_name *entry = &cache[index % CACHE_SIZE];
	time_t now = time(NULL);

	if (!index)
		return NULL;
	if (entry->index != index || entry->asked != now) {
		*entry = (struct cached_name){ index, now };
		if (!if_indextoname(index, entry->name))
			entry->name[0] = '\0';
	}
	return entry->name[0] ? entry->name : NULL;
}
