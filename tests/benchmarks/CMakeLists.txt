akin_add_subfolders()
