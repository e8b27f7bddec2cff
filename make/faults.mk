# The fuzzers and ThreadSanitizer. They and these tests check what docs/errors.md promises:
#
#   core/tests/slow/faults_test.c       cuts the connection at each message, and fails each draw of
#                                       randomness
#   core/tests/slow/allocations_test.c  fails our allocations in turn, up to twice for each call
#                                       stack, and a sample of OpenSSL's and SQLite's
#   core/tests/command/test_crashes.py  kills psi, or fills its disk, at each write to a store
#
# The first two run under the sanitizers, which find leaks. They take every protocol with its
# default options; PSI_EVERY_SCENE=1 adds each other choice, and every allocation.
#
# Each core/tests/fuzz/NAME_fuzz.c is a fuzzer, and opens by saying what it reads. `make fuzz` runs
# each with libFuzzer, ASan and UBSan for FUZZ_SECONDS, on corpora kept in build/fuzz/corpus, and
# `make test-fuzz` runs each briefly with a fixed seed. FUZZERS='files wire' picks some.

FUZZ_SECONDS ?= 60
.PHONY: fuzz test-fuzz test-thread

packages_fuzz := $(packages_clang) libclang-rt-dev
packages_thread := $(packages_gcc)
packages_test += $(packages_fuzz)

options_fuzz := $(sanitized) -DCMAKE_C_COMPILER=clang -DPSI_COLD_FLAGS=-O0 \
	-DPSI_FUZZ=ON -DPSI_SANITIZE=address,undefined,fuzzer-no-link \
	-DCMAKE_C_FLAGS="-fsanitize-coverage-ignorelist='$$PWD/core/tests/fuzz/unguided.txt'"
options_thread := $(sanitized) -DCMAKE_C_COMPILER=gcc -DPSI_SANITIZE=thread $(precompiled)

configure-fuzz configure-thread: configure-%: packages-%
	scripts/configure.sh build/$* $(options_$*)

# These sanitizers can die at start where the kernel places mappings very randomly.
fixed_addresses := $$(setarch -R true 2>/dev/null && echo setarch -R)

compile-fuzz: configure-fuzz
	$(call compile,build/fuzz) --target fuzzers

test-fuzz: $(call built,compile-fuzz)
	$(call remember,build/fuzz/bin) $(fixed_addresses) scripts/fuzz.sh briefly $(FUZZERS)

fuzz: compile-fuzz
	$(fixed_addresses) scripts/fuzz.sh $(FUZZ_SECONDS) $(FUZZERS)

compile-thread: configure-thread
	$(call compile,build/thread) --target psi core_pool_test core_timeouts_test

test-thread: export TSAN_OPTIONS := halt_on_error=1
test-thread: $(call built,compile-thread python-test)
	$(fixed_addresses) $(call ctest,build/thread) --tests-regex '^core_(pool|timeouts)$$'
	$(call remember,build/thread/bin/psi $(command_tests) core/tests/thread) \
		$(fixed_addresses) $(pytest) core/tests/thread
