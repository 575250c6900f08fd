# A toolchain file for the packages. OPNUM_PLATFORM is linux-x86_64, linux-aarch64 or windows-x86_64, and
# install_toolchain in scripts/setup.sh fetches what it names. All but the C library and OpenMP is linked statically.

set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES OPNUM_PLATFORM)
cmake_path(SET toolchain NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build/toolchains/${OPNUM_PLATFORM})
set(OPNUM_PACKAGES ${toolchain}/debian)
string(REGEX REPLACE ".*-" "" processor ${OPNUM_PLATFORM})

if(OPNUM_PLATFORM MATCHES ^windows)
  set(CMAKE_SYSTEM_NAME Windows)
  set(CMAKE_SYSTEM_PROCESSOR ${processor})
  set(tools ${toolchain}/bin/${processor}-w64-mingw32)
  set(CMAKE_RC_COMPILER ${tools}-windres)
  set(CMAKE_RC_FLAGS_INIT "--preprocessor=${tools}-cpp")
  set(linking -static)
else()
  if(NOT processor STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
    set(CMAKE_SYSTEM_NAME Linux)
    set(CMAKE_SYSTEM_PROCESSOR ${processor})
  endif()
  set(tools ${toolchain}/bin/${processor}-conda-linux-gnu)
  execute_process(COMMAND ${tools}-g++ -print-file-name=libgomp.so.1 OUTPUT_VARIABLE openmp)
  cmake_path(GET openmp PARENT_PATH openmp)
  set(linking "-static-libstdc++ -Wl,--exclude-libs,ALL,-rpath-link,${openmp}")
  # Its arithmetic, some of which an old system's shared libgcc lacks.
  set(CMAKE_CXX_STANDARD_LIBRARIES -lgcc)
endif()
set(CMAKE_C_COMPILER ${tools}-gcc)
set(CMAKE_CXX_COMPILER ${tools}-g++)
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "${linking} -Wl,--strip-all,--gc-sections")
endforeach()

# Never this machine's own headers and libraries.
set(CMAKE_FIND_ROOT_PATH ${OPNUM_PACKAGES})
set(CMAKE_PREFIX_PATH ${OPNUM_PACKAGES}/usr ${OPNUM_PACKAGES}/usr/${processor}-w64-mingw32)
set(CMAKE_LIBRARY_PATH ${OPNUM_PACKAGES}/usr/lib/${processor}-linux-gnu)
