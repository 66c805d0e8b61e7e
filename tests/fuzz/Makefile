# Builds the fuzzer in $(OUT), after scripts/build. tests/fuzz/run calls this from the checkout's top.
#
# Only what reads input is compiled again, with the sanitizers. The generated tables and the code
# that talks to the kernel come from the ordinary build, which saves a third of the time.
BUILD ?= build
OUT ?= $(BUILD)/fuzz
FLAGS ?= -O0

readers := $(shell find src/analysis src/arch src/base src/cmd src/event src/file src/output \
			src/probe src/query src/stack src/symbol src/syscall \
			-name '*.c' ! -name tracee.c | sort) \
	   $(wildcard src/script/*.c) src/capture/marks/mark_calls.c src/capture/marks/mark_lane.c \
	   src/capture/images/overlay.c
objects := $(patsubst %.c,$(OUT)/%.o,$(readers) $(wildcard tests/fuzz/*.c))
subjects := $(addprefix $(OUT)/subjects/,kinds classes versions usdt_forms)

compiler := $(shell command -v ccache) clang
# clang counts NULL + 0, the end of an empty array, as an overflow. gcc checks pointers in --sanitize.
sanitizers := -fsanitize=address,undefined -fno-sanitize=pointer-overflow -fno-sanitize-recover=all
coverage := -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp
options := -std=gnu11 -D_GNU_SOURCE -DSPOOR_VERSION='"fuzz"' -fsigned-char -fno-pie -Wall -Werror \
	   -Wno-missing-braces -Isrc -Iinclude -I$(BUILD)/src -I$(BUILD)/syscalls \
	   $(shell pkg-config --cflags libtraceevent)
libraries := $(shell pkg-config --libs libbpf libzstd libxxhash libdw libtraceevent zlib libdeflate) \
	     -lZydis -liberty -lm
wrapped := open fopen read_ahead load_engine reaper_run_main

all: $(OUT)/fuzzer $(subjects)

$(OUT)/fuzzer: $(objects) $(BUILD)/src/libspoor.a
	clang -no-pie -fuse-ld=lld -fsanitize=fuzzer $(sanitizers) $(FLAGS) \
		$(wrapped:%=-Wl,--wrap=%) $^ $(libraries) -o $@

$(OUT)/tests/fuzz/%.o: coverage :=
$(OUT)/src/cmd/main.o: options += -Dmain=spoor_main

$(OUT)/%.o: %.c tests/fuzz/Makefile
	@mkdir -p $(@D)
	$(compiler) $(options) $(sanitizers) $(coverage) $(FLAGS) -MMD -MP -c $< -o $@

$(OUT)/subjects/kinds: tests/values/kinds.c tests/values/kinds_other.c
$(OUT)/subjects/classes: tests/places/classes.cc
$(OUT)/subjects/versions: tests/uprobes/versions.c
$(OUT)/subjects/versions: extra := -shared -fPIC -Wl,--version-script=tests/uprobes/versions.map
$(OUT)/subjects/usdt_forms: tests/uprobes/usdt_forms.c
$(subjects):
	@mkdir -p $(@D)
	$(if $(filter %.cc,$^),g++,gcc) -g -O2 -DSDT_USE_VARIADIC $(extra) $^ -o $@
	cp $^ $(@D)

-include $(objects:.o=.d)
