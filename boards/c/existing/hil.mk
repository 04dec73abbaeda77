# Adds the harness to firmware that has its own start-up code and linker script:
#   include hil/hil.mk
# Then compile $(HIL_SOURCES) with your own, add $(HIL_CFLAGS) to the compiler's flags, and put
# $(HIL_LDFLAGS) last on the linker's command line.
HIL_DIR := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))

# The Rust target of the processor, which the -m flags in CFLAGS decide.
HIL_TARGET ?= $(or $(shell $(CC) $(filter -m% --target=%,$(CFLAGS)) -E -P -x c $(HIL_DIR)/target.h | tr -d '"\r'), \
	$(error cannot tell the processor from CC and CFLAGS: set HIL_TARGET))
# Empty it if your own linker script places the build id.
HIL_BUILD_ID_SCRIPT ?= $(HIL_DIR)/build-id.ld

HIL_SOURCES = $(HIL_DIR)/glue.c
HIL_CFLAGS = -I$(HIL_DIR)
HIL_LDFLAGS = $(call hil_link,$(strip $(HIL_TARGET)))

hil_link = $(call hil_library,$1,$(HIL_DIR)/lib/$1/libhil.a) $(if $(filter native,$1),,$(hil_build_id))
hil_build_id = -Wl,--build-id=sha1 $(addprefix -T,$(HIL_BUILD_ID_SCRIPT))
# The library that came with hil, or else one that is built here, which needs Rust.
hil_library = $(if $(wildcard $2),,$(shell sh $(HIL_DIR)/harness/c/build.sh $1 $2))$2
