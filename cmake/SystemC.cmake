# Defines the target SystemC.
find_package(PkgConfig REQUIRED)
pkg_check_modules(systemc REQUIRED IMPORTED_TARGET systemc)

# The library encodes the C++ standard it was built with in a symbol, which its headers must name too.
execute_process(COMMAND ${CMAKE_NM} -D ${systemc_LINK_LIBRARIES} OUTPUT_VARIABLE systemc_symbols ERROR_QUIET)
if(NOT systemc_symbols MATCHES "sc_api_version_[0-9_]+_cxx([0-9]+L)")
  message(FATAL_ERROR "Cannot tell which C++ standard ${systemc_LINK_LIBRARIES} was built with")
endif()

add_library(SystemC INTERFACE)
target_link_libraries(SystemC INTERFACE PkgConfig::systemc)
target_compile_definitions(SystemC INTERFACE SC_CPLUSPLUS=${CMAKE_MATCH_1})
