project('spoor', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2',
                    'pkgconfig.relocatable=true'])

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-fsigned-char',
  # Wide loads of fields that were just stored one by one stall the decoder's hot path.
  '-fno-tree-slp-vectorize',
  # Or the library's functions are not inlined into others of the same file.
  '-fno-semantic-interposition',
  '-DSPOOR_VERSION="@0@"'.format(meson.project_version()),
  # Callbacks share signatures, and initializers rely on the rest being zero.
  '-Wno-unused-parameter',
  '-Wno-missing-field-initializers',
  # From gcc 15 on, an initializer clears only a union's first member, and no padding.
  cc.get_supported_arguments('-fzero-init-padding-bits=all'),
  language: 'c')

libbpf = dependency('libbpf', version: '>= 1.1')
threads = dependency('threads')
zstd = dependency('libzstd')
xxhash = dependency('libxxhash')
elfutils = [dependency('libelf'), dependency('libdw')]
traceevent = dependency('libtraceevent')
zydis = cc.find_library('Zydis', has_headers: 'Zydis/Zydis.h')
demangler = cc.find_library('iberty', static: true)
zlib = dependency('zlib')
deflate = dependency('libdeflate')
maths = cc.find_library('m')
clang = find_program('clang')
bpftool = find_program('bpftool', dirs: ['/usr/sbin', '/sbin'])
python = find_program('/usr/bin/python3', 'python3')

subdir('syscalls')
subdir('src')

spoor_program = executable('spoor', command_sources, dependencies: spoor, install: true,
                           # The tables of calls hold 80,000 pointers.
                           link_args: cc.get_supported_link_arguments('-Wl,-z,pack-relative-relocs'))

subdir('packaging')

if get_option('tests')
  subdir('bench')
  subdir('tests/go')
  subdir('tests/unit')
endif
