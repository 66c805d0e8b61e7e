unit_tests = [
  'argument_test',
  'arithmetic_test',
  'backlog_test',
  'copied_code_test',
  'descriptions_test',
  'distribution_test',
  'filter_test',
  'float_term_test',
  'hash_map_test',
  'heap_test',
  'list_test',
  'mark_format_test',
  'merger_test',
  'name_table_test',
  'overlay_test',
  'point_test',
  'print_format_test',
  'process_tree_test',
  'processes_test',
  'schedule_test',
  'shared_events_test',
  'spec_test',
  'text_formats_test',
  'trace_data_test',
  'usdt_operand_test',
  'variant_test',
]

foreach name : unit_tests
  executable(name, name + '.c', dependencies: spoor)
endforeach

executable('unwind_oracle', 'unwind_oracle.c', dependencies: spoor)
