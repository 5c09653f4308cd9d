akin_test(features akin_features)
