include(CMakePackageConfigHelpers)

set(packageFolder ${CMAKE_INSTALL_LIBDIR}/cmake/opnum)
install(TARGETS opnum EXPORT opnum)
install(DIRECTORY include/opnum TYPE INCLUDE)
install(EXPORT opnum NAMESPACE opnum:: FILE opnumConfig.cmake DESTINATION ${packageFolder})
write_basic_package_version_file(opnumConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/opnumConfigVersion.cmake DESTINATION ${packageFolder})

# Paths are relative to the file, so that `cmake --install --prefix` and moving the tree both work.
file(RELATIVE_PATH includeFromLib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/opnum.pc.in opnum.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/opnum.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
