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

# It holds the whole library, which then needs no name that another version's could be taken for.
add_library(opnum_jni MODULE native/jni_support.cpp native/native_memory.cpp ${output}/native_ops_jni.cpp
  $<TARGET_OBJECTS:opnum> $<TARGET_OBJECTS:opnum_planning>)
add_dependencies(opnum_jni opnum_java_sources opnum)
target_include_directories(opnum_jni SYSTEM PRIVATE ${jdkTools}/../include ${jdkTools}/../include/linux)
target_link_libraries(opnum_jni PRIVATE opnum_dependencies)
target_link_options(opnum_jni PRIVATE -s)
if(WIN32)
  # Linux's jni_md.h is right but for this.
  target_compile_definitions(opnum_jni PRIVATE "JNIEXPORT=__declspec(dllexport)")
endif()

opnum_gather_licences(${output}/resources/META-INF/licenses)

string(TOLOWER ${CMAKE_SYSTEM_NAME} system)
set(bundle ${output}/resources/org/opnum/${system}-${CMAKE_SYSTEM_PROCESSOR})
add_custom_command(OUTPUT ${bundle}/files.txt
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/native/bundle.sh $<TARGET_FILE:opnum_jni> ${bundle} ${CMAKE_CXX_COMPILER}
  DEPENDS opnum_jni native/bundle.sh)
add_custom_target(opnum_java_bundle ALL DEPENDS ${bundle}/files.txt)
