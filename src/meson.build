subdir('bpf')
subdir('syscall/decoders')

sources = files(run_command('find', '.', '-maxdepth', '3', '-name', '*.c', '!', '-path', './bpf/*', '!', '-path', './cmd/*',
  '!', '-path', './syscall/decoders/*', '!', '-path', './script/*', check: true).stdout().split())
command_sources = files(run_command('find', 'cmd', '-name', '*.c', check: true).stdout().split())

includes = include_directories('.', '../include')
subdir('output/export')
subdir('script')

libraries = [libbpf, threads, zstd, xxhash, elfutils, traceevent, zydis, demangler, zlib, deflate, maths]
spoor = declare_dependency(
  link_with: static_library('spoor', sources, page_source, script_sources, decoder_sources, syscall_tables, skeletons,
                            include_directories: includes, dependencies: libraries),
  sources: syscall_tables[1],
  include_directories: includes,
  dependencies: libraries)
