# The CPU's and the devices' libraries share C++ types and functors. Each holds a hash of those, and compares it.

file(GLOB_RECURSE sharedSources CONFIGURE_DEPENDS
  helpers/* include/*.h ops/backend/* ops/catalogue/*.h ops/functors/* ops/lanes/* ops/math/*)
file(GLOB interfaceHeaders CONFIGURE_DEPENDS ops/*.h)
set(hashes ${CMAKE_CXX_COMPILER_ID})
foreach(file IN LISTS sharedSources interfaceHeaders)
  file(SHA1 ${file} hash)
  string(APPEND hashes ${hash})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endforeach()
string(SHA1 buildId ${hashes})
set(OPNUM_BUILD_ID_DEFINITION OPNUM_BUILD_ID="${buildId}")
