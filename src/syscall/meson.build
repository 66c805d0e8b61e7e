sources += files(
  'call_set.c',
  'catalog.c',
  'decode_call.c',
  'decode_descriptor.c',
  'decode_string.c',
  'decode_value.c',
  'descriptor_details.c',
  'mark_plans.c',
  'names.c',
  'plan.c',
  'plan_builder.c',
  'value.c',
)
