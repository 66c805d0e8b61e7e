sources += files(
  'entry_plans.c',
  'field_list.c',
  'field_source.c',
  'field_steps.c',
  'kept_values.c',
  'shape.c',
  'term_steps.c',
  'value_names.c',
  'value_path.c',
  'value_words.c',
  'values.c',
)
