# Everything installed finds the rest by relative paths, so the prefix can be chosen late, and moved.
include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/lapse")

install(DIRECTORY include/lapse TYPE INCLUDE)
install(FILES bindings/fortran/lapse.f90 DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/lapse")
install(TARGETS lapse lapse_static lapse_command EXPORT lapse)
install(TARGETS lapse_kokkos lapse_preload LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/lapse")
if(TARGET lapse_fortran)
    install(TARGETS lapse_fortran EXPORT lapse)
    install(FILES "${PROJECT_BINARY_DIR}/modules/lapse.mod" TYPE INCLUDE)
endif()
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

install(EXPORT lapse NAMESPACE lapse:: FILE lapse-config.cmake DESTINATION "${package_folder}")
write_basic_package_version_file(lapse-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/lapse-config-version.cmake" DESTINATION "${package_folder}")

file(RELATIVE_PATH includes_from_libdir "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/lapse.pc.in lapse.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/lapse.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
