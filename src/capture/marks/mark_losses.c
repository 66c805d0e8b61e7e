#include "capture/marks/mark_losses.h"

#include <bpf/bpf.h>
#include <sys/param.h>

#include "capture/records.h"

bool mark_losses_look(int map, u64 watermark, struct buffer *batch)
{
	struct loss_record loss;
	bool has_all = true;

	for (u32 tid, *last = NULL; !bpf_map_get_next_key(map, last, &tid); last = &tid) {
		/* With a flag, its report is on the way. */
		if (bpf_map_lookup_elem(map, &tid, &loss) || loss.task.head.flags)
			continue;
		if (!loss.task.head.time || loss.task.head.time >= watermark) {
			has_all = false;
			continue;
		}
		loss.task.head.kind = RECORD_LOSS_SO_FAR;
		loss.task.head.size = sizeof(loss);
		loss.task.head.time = watermark;
		loss.results = 0;
		buffer_add(batch, &loss, sizeof(loss));
	}
	return has_all;
}

void mark_losses_refine(struct hash_map *shown, struct buffer *batch)
{
	FOR_EACH_RECORD (record, batch, 0) {
		if (record->kind != RECORD_LOSS && record->kind != RECORD_LOSS_SO_FAR)
			continue;

		struct loss_record *loss = (struct loss_record *)record;
		u64 total = loss->events, before = (uintptr_t)hash_map_find(shown, record->tid);
		u64 left = record->kind == RECORD_LOSS ? before - MIN(before, total)
						       : MAX(before, total);

		loss->events -= MIN(before, total);
		record->kind = RECORD_LOSS;
		if (left)
			hash_map_put(shown, record->tid, (void *)(uintptr_t)left);
		else
			hash_map_remove(shown, record->tid);
	}
}
