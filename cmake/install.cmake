# What gets installed, in four components: command, manual, library and development.
# No installed file names the prefix, so the whole can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS psi COMPONENT command)

if(NOT CMAKE_CROSSCOMPILING AND NOT PSI_SANITIZE)
  install_manual(${CMAKE_INSTALL_DATADIR})
endif()

if(NOT TARGET psilab_shared)
  return()
endif()

install(TARGETS psilab_shared EXPORT psilab
        LIBRARY COMPONENT library NAMELINK_COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES core/include/psilab.h TYPE INCLUDE COMPONENT development)

set(generated ${PROJECT_BINARY_DIR}/generated)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/psilab)
install(EXPORT psilab NAMESPACE psilab:: FILE psilab-config.cmake DESTINATION ${package_folder}
        COMPONENT development)
write_basic_package_version_file(${generated}/psilab-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${generated}/psilab-config-version.cmake DESTINATION ${package_folder}
        COMPONENT development)

file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/psilab.pc.in ${generated}/psilab.pc @ONLY)
install(FILES ${generated}/psilab.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
        COMPONENT development)
