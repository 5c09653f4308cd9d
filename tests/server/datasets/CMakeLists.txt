find_package(ZLIB REQUIRED)

akin_test(datasets akin_datasets akin_readers ZLIB::ZLIB)
# Protobuf's and Eigen's headers take longer to compile than these tests.
set_target_properties(datasets_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
