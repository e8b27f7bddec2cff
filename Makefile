# The front door. Each goal sets up all that it needs; docs/development.md has the details.
# Paths are relative, as make cannot cope with a space in the checkout's own.

JOBS ?= 2
PREFIX ?= /usr/local
export APT IPP JOBS PYTHON REMEMBER
# The tests start Python hundreds of times, and need its bytecode.
unexport PYTHONDONTWRITEBYTECODE

ARCHES := arm64 armhf amd64
ARM := arm64 armhf
CHECKED := gcc sanitize clang
HOST := $(shell dpkg --print-architecture 2>/dev/null)

# Goals run one at a time, as apt and pip take turns; each one uses JOBS cores.
.NOTPARALLEL:
.SILENT:
.PHONY: all run install uninstall wheel $(ARCHES) regress lint format clean help

# ---- Debian packages ----

gcc_package_arm64 := gcc-aarch64-linux-gnu
gcc_package_armhf := gcc-arm-linux-gnueabihf
gcc_package_amd64 := gcc-x86-64-linux-gnu
toolchain = $(if $(filter $(HOST),$1),gcc libc6-dev,$(gcc_package_$1) libc6-dev-$1-cross)

packages_build := cmake ninja-build gcc libc6-dev libssl-dev libsqlite3-dev libxxhash-dev \
	libutf8proc-dev zlib1g-dev
packages_gcc := $(packages_build) valgrind ccache libsodium-dev
packages_sanitize := $(packages_gcc)
packages_clang := $(packages_gcc) clang
$(foreach arch,$(ARCHES),$(eval packages_$(arch) := cmake ninja-build pkgconf $(call toolchain,$(arch))))
packages_testbed := openssh-client
packages_pytest := tcsh mksh toybox busybox git groff-base pkgconf iproute2 openssl openssh-server \
	xz-utils chromium texlive-latex-base texlive-latex-recommended
packages_qemu := qemu-user mold
packages_regress := $(packages_build) git
packages_wheel := $(packages_build) pkgconf
packages_lint := shellcheck
packages_test := $(foreach name,$(CHECKED) $(ARCHES) qemu testbed pytest lint,$(packages_$(name))) \
	python3 python3-venv ca-certificates

packages-%:
	scripts/debian-packages.sh $(packages_$*)

python-%:
	scripts/python-packages.sh $*

# ---- CMake trees: build/ for users, build/NAME for each of CHECKED and ARCHES ----

# A program that named its commit would be linked and tested again after each one.
strict := -DPSI_TESTS=ON -DPSI_WERROR=ON -DPSI_NAME_COMMIT=OFF
testing := $(IN_PARTS)$(filter test% lint% pytest%,$(MAKECMDGOALS))
cached_gcc := -DCMAKE_C_COMPILER=gcc -DCMAKE_C_COMPILER_LAUNCHER="$$PWD/scripts/cached-cc.sh"
# For the GCC trees that share no objects.
precompiled := -DPSI_PRECOMPILE=ON
options_gcc := $(strict) $(cached_gcc)
options_clang := $(strict) -DCMAKE_C_COMPILER=clang -DPSI_ARITHMETIC_ONLY=ON

sanitized := $(strict) -DCMAKE_C_FLAGS_RELEASE='-O1 -g1'
# With -Og, GCC knows too little of the values to be right in these warnings. build/gcc has them.
options_sanitize := $(sanitized) -DCMAKE_C_COMPILER=gcc -DPSI_SANITIZE=address,undefined $(precompiled) \
	-DPSI_COLD_FLAGS='-Og;-Wno-maybe-uninitialized;-Wno-format-truncation'

compiler_arm64 := aarch64-linux-gnu-gcc
compiler_armhf := arm-linux-gnueabihf-gcc
compiler_amd64 := x86_64-linux-gnu-gcc

# $(call static,ARCH,PROCESSOR). The tests check the very programs that get deployed.
static = -DPSI_STATIC=ON -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=$2 \
	-DCMAKE_C_COMPILER=$(compiler_$1) -DCMAKE_CROSSCOMPILING_EMULATOR=qemu-$2 \
	-DCMAKE_PREFIX_PATH="$$PWD/build/libraries/$1" \
	$(if $(testing),$(strict))
options_arm64 := $(call static,arm64,aarch64) $(if $(testing),$(precompiled))
options_armhf := $(call static,armhf,arm) $(if $(testing),$(precompiled))
options_amd64 := $(call static,amd64,x86_64)

# The host has the same libraries. With them, a static program takes the objects of build/gcc.
shares_objects := $(if $(testing),$(filter amd64,$(HOST)))
ifdef shares_objects
options_amd64 += $(cached_gcc) -DCMAKE_PREFIX_PATH=
packages_amd64 += $(packages_gcc)
libraries-amd64: packages-amd64
	lacking=$$(scripts/lacking-archives.sh gcc) && scripts/debian-packages.sh $$lacking
endif

configure_with_ipp = ipp=$$(scripts/ipp-prefix.sh) && scripts/configure.sh $1 -DPSI_IPP_ROOT="$$ipp"
compile = cmake --build $1 --parallel $(JOBS)
python := build/venv/bin/python
# `make test` builds everything first, and then makes its parts side by side, with IN_PARTS set.
built = $(if $(IN_PARTS),,$1)

$(CHECKED:%=configure-%) configure-amd64: configure-%: packages-%
	$(call configure_with_ipp,build/$*) $(options_$*)

$(ARM:%=configure-%): configure-%: packages-%
	scripts/configure.sh build/$* $(options_$*)

$(ARCHES:%=configure-%): configure-%: libraries-%

libraries-%: packages-%
	scripts/static-libraries.sh $* $(compiler_$*)

compile-gcc compile-sanitize $(ARM:%=compile-%): compile-%: configure-%
	$(call compile,build/$*)

# ---- Goals ----

.DEFAULT_GOAL := all
all: compile-native packages-testbed python-testbed
	install scripts/psilab.sh build/bin/psilab

compile-native: packages-build
	$(call configure_with_ipp,build)
	$(call compile,build)

# The C side alone. pip installs the Python package, from the checkout or from a wheel.
install: compile-native
	cmake --install build --prefix '$(PREFIX)'
	[ -n '$(DESTDIR)' ] || [ "$$(id -u)" != 0 ] || ldconfig

uninstall:
	sed 's|^|$(DESTDIR)|' build/install_manifest.txt | xargs --delimiter='\n' rm -f --

pip_wheel = rm -rf $1 && CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) \
	$(python) -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir $1 .

# The libraries are linked in and hidden, so that this OpenSSL cannot mix with Python's own.
# auditwheel has nothing left to copy, and names the wheel for the oldest glibc that can run it.
wheel: packages-wheel python-wheel
	lacking=$$(scripts/lacking-archives.sh gcc) && scripts/debian-packages.sh $$lacking
	$(call pip_wheel,build/wheel-untagged) --config-settings=cmake.define.PSI_BUNDLE=ON
	rm -rf build/wheel
	PATH="$$PWD/build/venv/bin:$$PATH" $(python) -m auditwheel repair --wheel-dir build/wheel \
		build/wheel-untagged/*.whl
	ls build/wheel/*.whl

example := build/bin/psi local --server-set examples/server.txt --client-set examples/client.txt --kind email

run: all
	printf '\n$$ %s\n' '$(example)' && $(example) && echo
	build/bin/psilab backends --protocols bark,vole,gc,oprf --case-time 1 \
		--out "$$PWD/build/runs/$$(date +%Y%m%d-%H%M%S)"

$(ARCHES): %: configure-%
	$(call compile,build/$*) --target psi

# psilab builds both sides itself, and takes IPP from build/venv.
like_test_tree := CC=gcc CMAKE_TOOLCHAIN_FILE="$$PWD/cmake/like_test_tree.cmake"
regress: packages-regress python-testbed
	scripts/ipp-prefix.sh >/dev/null
	install -D scripts/psilab.sh build/bin/psilab
	$(if $(testing),$(like_test_tree)) scripts/regress.sh build/bin/psilab $(ARGS)

c_files = $(shell find core accel examples peers testbed -name '*.[ch]' -o -name '*.cpp')

lint: lint-c lint-scripts

# Brings a tree's list of compile commands up to date.
generate-%: configure-%
	$(call compile,build/$*) --target build.ninja >/dev/null

lint-c: $(call built,packages-lint python-lint generate-clang $(ARM:%=generate-%))
	build/venv/bin/clang-format --dry-run --Werror $(c_files)
	$(python) scripts/check_layers.py
	$(python) scripts/tidy.py --jobs $(JOBS) $(if $(IN_PARTS),--nodes 8000) build/clang $(ARM:%=build/%)

lint-scripts: packages-lint python-testbed python-test python-lint
	$(python) -m ruff check
	$(python) -m ruff format --check
	$(python) -m mypy
	$(python) scripts/check_imports.py testbed/psilab
	shellcheck .ci/run completions/psi.bash scripts/*.sh ansible/files/*.sh ansible/roles/*/files/*.sh
	PATH="$$PWD/build/venv/bin:$$PATH" ANSIBLE_HOME="$$PWD/build/cache/ansible" \
		scripts/remember.sh ansible -- ansible-lint --offline --profile production ansible

format: python-lint
	build/venv/bin/clang-format -i $(c_files)
	$(python) -m ruff check --select I --fix --quiet
	$(python) -m ruff format

# A wheel's copy of the sources has no tests.
-include make/tests.mk make/faults.mk make/results.mk

clean:
	rm -rf build

define help
make          build build/bin/psi and build/bin/psilab
make run      build, intersect the example files, measure every back end, write a report
make arm64    build a static build/arm64/bin/psi; likewise armhf and amd64
make install  install psi, its man page and the C library under PREFIX (default /usr/local)
make wheel    build a wheel that needs no library but glibc, in build/wheel
make test     run every test and linter; one part at a time: test-gcc test-clang
                test-sanitize test-arm64 test-armhf test-thread test-fuzz pytest lint
make fuzz     fuzz each parser for FUZZ_SECONDS (default 60)
make regress  compare the last commit with main: fail on traffic and rounds, report times
make results  measure results/ again, for hours; ONLY=NAME picks folders
make figures  rewrite the figures in the README and docs/performance.md from results/
make lint     run the linters; one part at a time: lint-c lint-scripts
make format   format the C and Python sources
make clean    remove build/, which holds all that make created

JOBS=N        use N cores (default 2)
IPP=0, IPP=1  go without Intel IPP Crypto, or insist on it (default: use it if it installs)
APT=0         install no Debian packages (default: the missing ones, as root or through sudo)
PYTHON=PATH   the Python, 3.11 or later, behind build/venv (default: the system's)
REMEMBER=0    have make test run again the tests that passed and have not changed
ARGS=...      more arguments for pytest, such as ARGS='-k link', or for regress
endef

help:
	$(info $(help)):
