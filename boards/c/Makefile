# make PORT=NAME builds build/NAME/firmware, for any NAME in ports/ that has a port.mk.
PORT ?= native
SRC ?= src
BUILD ?= build
HARNESS ?= hil/harness
CFLAGS ?= -Os -g -std=c99 -Wall -Wextra -pedantic

# A build for gcov stays one until `make clean`, so that `hil run` does not undo it.
CFLAGS += $(if $(wildcard $(BUILD)/$(PORT)/*.gcno),-O0 --coverage)

# Sets TARGET and PORT_FLAGS, and for a microcontroller CC and PORT_SOURCES.
include ports/$(PORT)/port.mk

# The files that match a pattern, in a folder and in all below it.
below = $(sort $(wildcard $1/$2) $(foreach inner,$(wildcard $1/*/.),$(call below,$(inner:/.=),$2)))

SOURCES = $(call below,$(SRC),*.c) $(call below,ports/$(PORT),*.c) $(PORT_SOURCES)
# The library that came with hil, or else one that is built here, which needs Rust.
LIBRARY = $(firstword $(wildcard hil/lib/$(TARGET)/libhil.a) $(BUILD)/$(PORT)/libhil.a)
COMPILE = $(CC) $(CFLAGS) $(CPPFLAGS) $(IMAGE_FLAGS) -I$(SRC) $(SOURCES)
LINK = $(COMPILE) $(LIBRARY) $(PORT_FLAGS) $(LDFLAGS)

$(BUILD)/$(PORT)/firmware $(BUILD)/$(PORT)/self-test: %: %.sum Makefile
	$(LINK) -o $@

# The same with no host: it runs $(SRC)/suite.h, from `hil self-test`, and prints the verdict.
$(BUILD)/$(PORT)/self-test: IMAGE_FLAGS = -DSELF_TEST

# A checksum of all that goes into an image, rewritten only when it changes. Unlike the times of
# files, it shows new flags, a source that is gone, and any header, wherever that lies.
$(BUILD)/$(PORT)/firmware.sum $(BUILD)/$(PORT)/self-test.sum: $(LIBRARY) FORCE
	@mkdir -p $(@D)
	@sum=$$({ echo $(LINK); $(COMPILE) $(PORT_FLAGS) -E; \
		cat $(LIBRARY) $(filter %.a %.o %.ld,$(LDFLAGS)) $(call below,ports,*.ld); } 2>&1 | cksum); \
		[ "$$sum" = "$$(cat $@ 2>/dev/null)" ] || echo "$$sum" >$@

$(BUILD)/$(PORT)/libhil.a: $(wildcard $(addprefix $(HARNESS)/,src/*.rs src/*/*.rs c/src/*.rs c/hil.h))
	sh $(HARNESS)/c/build.sh $(TARGET) $@

self-test: $(BUILD)/$(PORT)/self-test

clean:
	rm -rf $(BUILD)

.PHONY: self-test clean FORCE
.DELETE_ON_ERROR:
