execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB bindingSources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS ${bindingSources})
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(_core PRIVATE opnum)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN")

if(SKBUILD)
  install(TARGETS _core opnum DESTINATION opnum)
  set(licences ${CMAKE_CURRENT_BINARY_DIR}/licenses)
  opnum_gather_licences(${licences} libcli11-dev)
  file(GLOB_RECURSE nanobindLicence ${NB_DIR}-*.dist-info/LICENSE)
  install(FILES ${nanobindLicence} DESTINATION ${SKBUILD_METADATA_DIR}/licenses RENAME nanobind.txt)
  install(DIRECTORY ${licences} DESTINATION ${SKBUILD_METADATA_DIR} PATTERN LICENSE EXCLUDE PATTERN NOTICE EXCLUDE)
endif()
