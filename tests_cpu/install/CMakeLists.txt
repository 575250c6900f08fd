cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)

find_package(opnum 0.1 REQUIRED)
add_executable(consumer main.c)
target_link_libraries(consumer PRIVATE opnum::opnum)
