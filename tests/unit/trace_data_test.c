/* Any records come back from a trace.data as they went in, whatever their times and sizes. */
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"
#include "event/records.h"
#include "file/input.h"
#include "file/trace_format.h"
#include "file/trace_writer.h"

static void fail_on_warning(const struct error *warning)
{
	check(false, warning->message, __FILE__, __LINE__);
}

static void add_random_record(struct buffer *records, u64 *time)
{
	static const u8 kinds[] = { RECORD_CALL_EXIT, RECORD_FORK, RECORD_EXIT,
				    RECORD_SIGNAL,    RECORD_TICK, RECORD_WAKEUP };
	u8 kind = kinds[random_below(sizeof(kinds))];
	u32 size = record_fixed_size(kind) + 8 * random_below(random_below(500) ? 8 : 100000);
	u64 *words = (u64 *)buffer_reserve(records, size);

	for (u32 i = 0; i < size / 8; i++)
		words[i] = random_below(4) ? 0 : random_bits();
	*time += random_bits() >> (random_below(20) ? 50 : random_below(64));
	*(struct record *)words = (struct record){ size, kind, .time = *time | 1 };
	records->size += size;
}

static void write_in_parts(int fd, const struct trace_info *info, const struct buffer *records)
{
	struct trace_writer *writer = trace_writer_new(fd, info, "a=1");

	for (size_t done = 0; done < records->size;) {
		const struct record *record = (const struct record *)(records->bytes + done);

		trace_writer_add(writer, record, record->size);
		done += record->size;
		if (!random_below(300))
			trace_writer_flush(writer);
		if (!random_below(1000))
			trace_writer_add_checkpoint(writer, &(struct buffer){ "", 0 });
	}
	CHECK(!trace_writer_finish(writer).error_code);
}

static void check_round_trip(size_t count)
{
	struct trace_info info = { .realtime_offset = -5,
				   .target = "a=b\n\xff",
				   .host = "",
				   .kernel = "6",
				   .has_faults = true };
	struct input_file file = { memfd_create("trace", 0), "it", .warn = fail_on_warning };
	struct buffer records = { 0 }, batch = { 0 };
	struct error error;
	size_t done = 0;

	buffer_reserve(&records, 1);
	for (u64 time = 0; count--;)
		add_random_record(&records, &time);
	write_in_parts(file.fd, &info, &records);
	lseek(file.fd, MAGIC_SIZE, SEEK_SET);

	struct input *input = trace_data_open(&file, &error);

	CHECK(input && !strcmp(input->info.target, info.target) &&
	      !strcmp(input->call_settings, "a=1"));
	CHECK(input->info.realtime_offset == -5 && input->info.has_faults &&
	      !input->info.has_calls);
	for (; input->next(input, &batch); done += batch.size)
		CHECK(done + batch.size <= records.size &&
		      !memcmp(batch.bytes, records.bytes + done, batch.size));
	CHECK(done == records.size && input->close(input, &error));
	close(file.fd);
	buffer_free(&records);
	buffer_free(&batch);
}

int main(void)
{
	for (size_t count = 0; count < 20000; count = 3 * count + 1)
		check_round_trip(count);
	return 0;
}
