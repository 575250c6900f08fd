# Copies the terms of what a package carries or has compiled in, as Debian's packages state them.
# Those of libgomp1 are all of GCC's. Further packages may follow the folder.
function(opnum_gather_licences folder)
  file(COPY ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/NOTICE DESTINATION ${folder})
  foreach(package libhwy-dev libflatbuffers-dev libprotozero-dev libgomp1 libxbyak-dev liblapack-dev
      zlib1g mingw-w64-common ${ARGN})
    foreach(terms /usr/share/doc/${package}/copyright ${OPNUM_PACKAGES}/usr/share/doc/${package}/copyright)
      if(EXISTS ${terms})
        configure_file(${terms} ${folder}/${package}.txt COPYONLY)
      endif()
    endforeach()
  endforeach()
  if(EXISTS /usr/share/common-licenses/GPL-3)
    configure_file(/usr/share/common-licenses/GPL-3 ${folder}/GPL-3.txt COPYONLY)
  endif()
endfunction()
