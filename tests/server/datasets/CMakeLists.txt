find_package(ZLIB REQUIRED)

akin_test(datasets akin_datasets akin_readers ZLIB::ZLIB)
