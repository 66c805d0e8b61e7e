sources += files(
  'flow.c',
  'flow_rule.c',
  'frame_tables.c',
  'path.c',
  'unwind.c',
  'unwind_table.c',
)
