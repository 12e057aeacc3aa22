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

# Not TYPE DOC, which is the parent's folder if lapse is part of another project.
set(manual_folder "${CMAKE_INSTALL_DOCDIR}")
if(NOT PROJECT_IS_TOP_LEVEL)
    set(manual_folder "${CMAKE_INSTALL_DATAROOTDIR}/doc/lapse")
endif()
install(FILES LICENSE README.md DESTINATION "${manual_folder}")
install(DIRECTORY docs DESTINATION "${manual_folder}")
install(FILES packaging/generated/lapse.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES packaging/generated/lapse.bash RENAME lapse DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES packaging/generated/lapse.zsh RENAME _lapse DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")
install(FILES packaging/generated/lapse.fish DESTINATION "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")

install(EXPORT lapse NAMESPACE lapse:: FILE lapse-config.cmake DESTINATION "${package_folder}")
write_basic_package_version_file(lapse-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/lapse-config-version.cmake" DESTINATION "${package_folder}")

configure_file(cmake/lapse.pc.in lapse.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/lapse.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
