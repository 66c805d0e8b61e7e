sources += files(
  'call_set.c',
  'catalog.c',
  'decode_descriptor.c',
  'decode_pointer.c',
  'decode_scalar.c',
  'decode_value.c',
  'descriptor_details.c',
  'mark_plans.c',
  'plan.c',
  'plan_builder.c',
  'plan_choice.c',
  'value.c',
)
