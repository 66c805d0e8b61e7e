subdir('bpf')
subdir('syscall/decoders')

sources = []
foreach folder : ['analysis', 'arch', 'base', 'capture', 'cmd', 'event', 'file', 'output', 'probe', 'query',
                  'stack', 'symbol', 'syscall']
  subdir(folder)
endforeach

includes = include_directories('.', '../include')
subdir('output/export')
subdir('script')

libraries = [libbpf, threads, zstd, xxhash, elfutils, traceevent, zydis, demangler, zlib, deflate,
             maths]
spoor = declare_dependency(
  link_with: static_library('spoor', sources, page_source, script_sources, decoder_sources,
                            syscall_tables, skeletons,
                            include_directories: includes, dependencies: libraries),
  sources: syscall_tables[1],
  include_directories: includes,
  dependencies: libraries)
