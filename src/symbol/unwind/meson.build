sources += files(
  'flow.c',
  'flow_rule.c',
  'frame_tables.c',
  'function_bounds.c',
  'path.c',
  'search.c',
  'unwind.c',
  'unwind_table.c',
)
