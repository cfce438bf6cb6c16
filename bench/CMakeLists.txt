file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(iskra-bench ${sources})
target_link_libraries(iskra-bench PRIVATE iskra_apps hwy::hwy)
