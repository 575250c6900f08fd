file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(opnum_cli ${sources})
target_include_directories(opnum_cli PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(opnum_cli SYSTEM PRIVATE ${OPNUM_CLI11_INCLUDE})
target_link_libraries(opnum_cli PRIVATE opnum)
if(WIN32)
  enable_language(RC)
  target_sources(opnum_cli PRIVATE windows/opnum.rc)
endif()

if(SKBUILD)
  install(TARGETS opnum_cli DESTINATION opnum)
else()
  file(RELATIVE_PATH libFromBin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  install(TARGETS opnum_cli)
endif()
set_target_properties(opnum_cli PROPERTIES
  OUTPUT_NAME opnum
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  INSTALL_RPATH "$ORIGIN/${libFromBin}")
