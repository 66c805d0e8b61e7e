areas = ['common', 'control', 'files', 'ioctl', 'netlink', 'network', 'process', 'system']

descriptions = []
foreach area : areas
  subdir(area)
endforeach

syscall_tables = custom_target('syscall tables',
  input: descriptions,
  output: ['syscall_tables.c', 'syscall_types.h'],
  depfile: 'syscall_tables.d',
  env: {'PYTHONPATH': meson.project_source_root() / 'scripts'},
  command: [python, '-B', '-m', 'syscallgen', '--answers', files('answers.txt'),
            '--numbers', files('numbers.txt'), '--source', '@OUTPUT0@', '--header', '@OUTPUT1@',
            '--depfile', '@DEPFILE@', '@INPUT@'])
