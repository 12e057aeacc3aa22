find_path(LAPSE_MICROHTTPD_INCLUDE_DIR microhttpd.h)
find_library(LAPSE_MICROHTTPD_LIBRARY microhttpd)
if(NOT LAPSE_MICROHTTPD_INCLUDE_DIR OR NOT LAPSE_MICROHTTPD_LIBRARY)
    return()
endif()

# A cross build may find the host's library, and releases before 0.9.71 have other types.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_INCLUDES "${LAPSE_MICROHTTPD_INCLUDE_DIR}")
set(CMAKE_REQUIRED_LIBRARIES "${LAPSE_MICROHTTPD_LIBRARY}")
check_c_source_compiles("#include <microhttpd.h>
    int main(void) { enum MHD_Result has = MHD_is_feature_supported(MHD_FEATURE_POLL); return has == MHD_NO; }"
    LAPSE_MICROHTTPD_WORKS)
if(NOT LAPSE_MICROHTTPD_WORKS)
    return()
endif()

lapse_companion(serve
    address.c exposition.c gather.c history.c hosts.c http.c labels.c limit.c listener.c main.c page.c routes.c scrape.c)
target_include_directories(lapse_serve SYSTEM PRIVATE "${LAPSE_MICROHTTPD_INCLUDE_DIR}")
target_link_libraries(lapse_serve PRIVATE lapse_html "${LAPSE_MICROHTTPD_LIBRARY}")
