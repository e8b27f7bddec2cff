# What a wheel holds beside the Python package: see testbed/psilab/paths.py.
install(TARGETS psi DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(TARGETS psi DESTINATION psilab/built/bin)
install(FILES $<TARGET_FILE:psilab_shared> RENAME libpsilab.so DESTINATION psilab/built/lib)

# The playbooks, and all that `make arm64` needs to build a device's program.
install(DIRECTORY accel ansible cmake completions core scripts DESTINATION psilab/source
        USE_SOURCE_PERMISSIONS REGEX "/(tests|conftest.py|__pycache__)$" EXCLUDE)
install(FILES CMakeLists.txt Makefile pyproject.toml DESTINATION psilab/source)

install_manual(${SKBUILD_DATA_DIR}/share)
