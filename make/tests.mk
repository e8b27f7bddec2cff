# `make test`, and the goals that it is made of. docs/development.md has the details.

.PHONY: test pytest

remember = scripts/remember.sh Makefile make $(wildcard scripts/*.sh) pyproject.toml $1 --
ctest = ctest --test-dir $1 --parallel $(JOBS) --output-on-failure --no-tests=error --timeout 300

# ---- C tests. In `make test`, a slow one runs either with the sanitizers or without. ----

test-gcc: $(call built,compile-gcc)
	$(call ctest,build/gcc) $(if $(IN_PARTS),--label-exclude '^sanitized$$')

test-sanitize: $(call built,compile-sanitize)
	$(call ctest,build/sanitize) $(if $(IN_PARTS),--label-exclude '^unsanitized$$')

compile-clang: configure-clang
	$(call compile,build/clang) --target accel_constant_time_test

test-clang: $(call built,compile-clang)
	$(call ctest,build/clang) --label-regex constant-time

# qemu's own CPU has SVE and signed return addresses, which it is slow to emulate.
test-arm64: export QEMU_CPU := cortex-a72

$(ARM:%=test-%): test-%: $(call built,packages-qemu compile-%)
	$(call ctest,build/$*)

# ---- Python tests ----

# Some tests press Ctrl-C, which a shell has its background jobs ignore. numpy's threads only spin.
pytest = env --default-signal=INT OPENBLAS_NUM_THREADS=1 $(if $(IN_PARTS),PSI_TEST_BUILDS=sanitize) \
	$(python) -m pytest $(if $(filter 1,$(JOBS)),-p no:xdist,--numprocesses $(JOBS))

# It has the flags of build/gcc, and a tree beside it, so that most objects come from the cache.
test-wheel: packages-build python-test
	rm -rf build/test-wheel-tree
	$(call pip_wheel,build/test-wheel) --config-settings=build-dir=build/test-wheel-tree \
		$(patsubst -D%,--config-settings=cmake.define.%,$(cached_gcc) -DPSI_WERROR=ON)

pytest: packages-qemu packages-testbed packages-pytest python-testbed python-test \
		compile-gcc compile-sanitize $(ARCHES) test-wheel
	$(pytest) $(ARGS)

# `make test` runs them in parts, each with a list of all that its tests read. The last part has
# every test that is in no other, and depends on every file.
programs := $(foreach tree,gcc $(ARCHES),build/$(tree)/bin/psi) build/gcc/lib/libpsilab.so
command_folders := core/tests/command $(wildcard core/protocols/*/tests)
command_tests := core/conftest.py $(command_folders)
testbed_parts := $(notdir $(wildcard \
	$(addprefix testbed/tests/,devices job runs run report commands plan regress api)))
uses_testbed = $(shell grep -rqs --include='*.py' psilab $(command_tests) && echo testbed)

# On one core, this part would still be running when all the others had ended.
pytest-command: override JOBS := 2
pytest-command:
	$(call remember,$(programs) build/sanitize/bin/psi $(command_tests) $(uses_testbed) examples) \
		$(pytest) $(command_folders)

$(testbed_parts:%=pytest-%): pytest-%:
	$(call remember,$(programs) testbed ansible results examples) $(pytest) testbed/tests/$*

pytest-rest:
	$(call remember,$(programs) build/sanitize/bin/psi $(filter-out build,$(wildcard *))) \
		sh -c 'make test-wheel && "$$@"' - $(pytest) \
		$(addprefix --ignore=,$(command_folders) $(testbed_parts:%=testbed/tests/%))

# ---- Everything, with the longest parts first ----

every-python-package: python-testbed python-test python-lint

# In this order, as the second takes the first's objects from the cache.
compile-gcc-and-amd64: compile-gcc amd64

builds := compile-armhf every-python-package compile-sanitize compile-gcc-and-amd64 \
	compile-arm64 compile-fuzz compile-thread compile-clang
checks := test-sanitize lint-c pytest-command $(addprefix pytest-,$(filter devices,$(testbed_parts))) \
	pytest-rest test-armhf test-gcc test-arm64 test-fuzz test-thread lint-scripts test-clang \
	$(addprefix pytest-,$(filter-out devices,$(testbed_parts)))

# One part more than there are cores, as many tests wait on a clock or a disk.
test: packages-test
	scripts/test-parts.sh $$(($(JOBS) + 1)) $(builds)
	scripts/test-parts.sh $$(($(JOBS) + 1)) $(checks)
	echo 'Every test and linter passed.'
