/* After any run of changes, a map agrees with a plain array, with either kind of key. */
#include "base/hash_map.h"

#include "check.h"

#define KEY_COUNT 300

static char values[KEY_COUNT];

/* These differ only in their upper halves. */
static uint64_t wide(uint64_t number)
{
	return number << 40 | 1;
}

static void check_integer_keys(void)
{
	void *expected[KEY_COUNT] = { 0 };
	struct hash_map map = { 0 };
	size_t count = 0;

	for (int round = 0; round < 200000; round++) {
		uint32_t key = random_below(KEY_COUNT), other = random_below(KEY_COUNT);
		void *value = random_below(2) ? &values[other] : NULL;

		if (value)
			hash_map_put(&map, wide(key), value);
		else
			CHECK(hash_map_remove(&map, wide(key)) == expected[key]);
		expected[key] = value;
		CHECK(hash_map_find(&map, wide(other)) == expected[other]);
	}
	for (int key = 0; key < KEY_COUNT; key++)
		count += expected[key] != NULL;
	CHECK(map.count == count);
	HASH_MAP_FOR_EACH (char, value, &map)
		count--;
	CHECK(count == 0);
	hash_map_free(&map);
}

static bool is_same(const void *value, const void *key)
{
	return value == key;
}

static void check_colliding_hashes(void)
{
	bool present[KEY_COUNT] = { 0 };
	struct hash_map map = { 0 };

	for (int round = 0; round < 200000; round++) {
		uint32_t key = random_below(KEY_COUNT), other = random_below(KEY_COUNT);

		if (present[key])
			hash_map_delete(&map, key % 37, &values[key]);
		else
			hash_map_add(&map, key % 37, &values[key]);
		present[key] = !present[key];
		CHECK(hash_map_search(&map, other % 37, is_same, &values[other]) ==
		      (present[other] ? &values[other] : NULL));
	}
	hash_map_free(&map);
}

int main(void)
{
	check_integer_keys();
	check_colliding_hashes();
	return 0;
}
