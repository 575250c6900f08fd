add_library(opnum_weaker_device MODULE weaker_device.cpp)
target_link_libraries(opnum_weaker_device PRIVATE ${CMAKE_DL_LIBS})
