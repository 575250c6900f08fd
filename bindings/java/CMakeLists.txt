# Leaves in the build folder what Maven needs: java/sources and java/resources.

find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(OPNUM_JAVAC javac HINTS ENV JAVA_HOME PATH_SUFFIXES bin REQUIRED)
find_program(OPNUM_PATCHELF patchelf REQUIRED)
file(REAL_PATH ${OPNUM_JAVAC} javac)
cmake_path(GET javac PARENT_PATH jdkTools)

set(output ${PROJECT_BINARY_DIR}/java)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.h)
add_custom_command(OUTPUT ${output}/native_ops_jni.cpp
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}/scripts
    ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/native/generate.py ${PROJECT_SOURCE_DIR}/include/opnum ${output}
  DEPENDS native/generate.py ${PROJECT_SOURCE_DIR}/scripts/c_headers.py ${headers})

add_custom_target(opnum_java_sources DEPENDS ${output}/native_ops_jni.cpp)

add_library(opnum_jni MODULE native/jni_support.cpp native/native_memory.cpp ${output}/native_ops_jni.cpp)
add_dependencies(opnum_jni opnum_java_sources)
target_include_directories(opnum_jni PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(opnum_jni SYSTEM PRIVATE ${jdkTools}/../include ${jdkTools}/../include/linux)
target_link_libraries(opnum_jni PRIVATE opnum)

opnum_gather_licences(${output}/resources/META-INF/licenses libhwy-dev libflatbuffers-dev libprotozero-dev libgomp1 libxbyak-dev
    liblapack-dev libminizip1 zlib1g)

set(bundle ${output}/resources/org/opnum/linux-${CMAKE_SYSTEM_PROCESSOR})
add_custom_command(OUTPUT ${bundle}/files.txt
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/native/bundle.sh $<TARGET_FILE:opnum_jni> ${bundle}
  DEPENDS opnum opnum_jni native/bundle.sh)
add_custom_target(opnum_java_bundle ALL DEPENDS ${bundle}/files.txt)
