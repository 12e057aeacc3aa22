# What every .pc file says about where things lie.
if(CMAKE_SKIP_INSTALL_RPATH OR CMAKE_SKIP_RPATH)
    # For a system's own folders: the loader searches them, and pkg-config leaves them out if they are spelt plainly.
    set(LAPSE_PC_FOLDERS "libdir=${CMAKE_INSTALL_FULL_LIBDIR}\nincludedir=${CMAKE_INSTALL_FULL_INCLUDEDIR}")
    set(LAPSE_PC_SEARCH "-L\${libdir}")
else()
    file(RELATIVE_PATH includes_from_libdir "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
    set(LAPSE_PC_FOLDERS "libdir=\${pcfiledir}/..\nincludedir=\${libdir}/${includes_from_libdir}")
    # nvcc has -Xlinker, but not -Wl.
    set(LAPSE_PC_SEARCH "-L\${libdir} -Xlinker -rpath=\${libdir}")
endif()
