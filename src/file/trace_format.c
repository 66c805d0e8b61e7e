#include "file/trace_format.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/memory.h"

enum setting_type {
	SETTING_NUMBER,
	SETTING_FLAG,
	SETTING_TEXT
};

#define SETTING(name, type)                                    \
	{                                                      \
#name, type, offsetof(struct trace_info, name) \
	}

static const struct setting {
	const char *key;
	enum setting_type type;
	size_t offset;
} settings[] = {
	SETTING(start, SETTING_NUMBER),	      SETTING(realtime_offset, SETTING_NUMBER),
	SETTING(target, SETTING_TEXT),	      SETTING(host, SETTING_TEXT),
	SETTING(kernel, SETTING_TEXT),	      SETTING(has_calls, SETTING_FLAG),
	SETTING(has_all_calls, SETTING_FLAG), SETTING(has_scheduling, SETTING_FLAG),
	SETTING(has_faults, SETTING_FLAG),    SETTING(abi, SETTING_NUMBER),
	SETTING(is_wide, SETTING_FLAG),	      SETTING(holds_calls, SETTING_FLAG),
};

u64 trace_checksum(const void *bytes, size_t size)
{
	return XXH3_64bits(bytes, size);
}

void add_settings(struct buffer *text, const struct trace_info *info, const char *call_settings)
{
	for (const struct setting *next = settings; next < settings + ARRAY_SIZE(settings);
	     next++) {
		const void *field = (const char *)info + next->offset;

		buffer_printf(text, "%s=", next->key);
		if (next->type == SETTING_TEXT)
			buffer_add_text(text, *(const char *const *)field);
		else
			buffer_add_signed(text, next->type == SETTING_FLAG ? *(const bool *)field
									   : *(const s64 *)field);
		buffer_add_char(text, '\0');
	}
	buffer_printf(text, "calls=%s%cwriter=spoor %s%c", call_settings, 0, SPOOR_VERSION, 0);
}

static const char *value_of(const char *entry, const char *key)
{
	size_t size = strlen(key);

	return !strncmp(entry, key, size) && entry[size] == '=' ? entry + size + 1 : NULL;
}

void read_settings(const char *text, size_t size, struct trace_info *info,
		   const char **call_settings)
{
	for (const char *entry = text; entry < text + size; entry += strlen(entry) + 1) {
		*call_settings = value_of(entry, "calls") ?: *call_settings;
		for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
			const char *value = value_of(entry, settings[i].key);
			void *field = (char *)info + settings[i].offset;

			if (!value)
				continue;
			if (settings[i].type == SETTING_TEXT)
				*(const char **)field = value;
			else if (settings[i].type == SETTING_FLAG)
				*(bool *)field = *value == '1';
			else
				*(s64 *)field = strtoll(value, NULL, 10);
		}
	}
}
