/* After any run of changes, the map agrees with a plain array. */
#include "base/id_map.h"

#include "check.h"

#define ID_COUNT 300

int main(void)
{
	static char values[ID_COUNT];
	void *expected[ID_COUNT] = { 0 };
	struct id_map map = { 0 };
	size_t count = 0, position = 0;

	for (int round = 0; round < 200000; round++) {
		uint32_t id = random_below(ID_COUNT), other = random_below(ID_COUNT);

		expected[id] = random_below(2) ? &values[other] : NULL;
		if (expected[id])
			id_map_put(&map, id, expected[id]);
		else
			id_map_remove(&map, id);
		CHECK(id_map_find(&map, other) == expected[other]);
	}
	for (int id = 0; id < ID_COUNT; id++)
		count += expected[id] != NULL;
	CHECK(map.count == count);
	while (id_map_next(&map, &position))
		count--;
	CHECK(count == 0);
	id_map_free(&map);
	return 0;
}
