akin_test(core akin_core PkgConfig::hwy)
