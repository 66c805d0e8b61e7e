unit_tests = [
  'backlog_test',
  'descriptions_test',
  'id_map_test',
  'merger_test',
  'text_formats_test',
]

foreach name : unit_tests
  executable(name, name + '.c', dependencies: spoor)
endforeach
