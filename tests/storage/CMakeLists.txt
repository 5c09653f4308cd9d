akin_test(storage akin_storage)
