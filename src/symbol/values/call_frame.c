#include "symbol/values/call_frame.h"

/* In a prologue, the rule changes after each instruction, and none of those is longer. */
#define LONGEST_PROLOGUE_STEP 7
#define STACK_PROBE_SIZE 4096

struct call_frame call_frame_at(struct inspection *inspection, Dwarf_Die *function,
				uint64_t address)
{
	struct call_frame frame = { inspection, address, function, .view = -1 };

	if (function)
		entry_start(function, &frame.entry);
	return frame;
}

struct frame_rule frame_rule_in_body(const struct call_frame *frame)
{
	struct frame_rule body = { NO_REGISTER };
	bool settled = false;

	for (uint64_t at = frame->entry; dwarf_haspc(frame->function, at) > 0;) {
		struct frame_rule rule = frame_rule_at(frame->inspection->binary, at);

		if (rule.end <= at)
			break;
		if (rule.base != STACK_POINTER)
			return rule;
		if (settled && rule.offset < body.offset + STACK_PROBE_SIZE)
			break;
		if (rule.offset > body.offset)
			body = rule;
		/* Where calls push, so may the code before them, and that is no part of the frame.
		 */
		settled = !frame->inspection->arch->has_link_register &&
			  rule.offset > frame->inspection->word_size &&
			  rule.end - at > LONGEST_PROLOGUE_STEP;
		at = rule.end;
	}
	return body;
}

bool frame_base_ops(const struct call_frame *frame, Dwarf_Attribute *attribute, Dwarf_Op **ops,
		    size_t *count)
{
	return frame->function &&
	       location_attribute(frame->function, DW_AT_frame_base, attribute) &&
	       dwarf_getlocation_addr(attribute, frame->address, ops, count, 1) == 1;
}

unsigned int frame_base_register(const struct call_frame *frame)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	return frame_base_ops(frame, &attribute, &ops, &count) && count == 1
		       ? register_operated(frame->inspection, ops)
		       : NO_REGISTER;
}
