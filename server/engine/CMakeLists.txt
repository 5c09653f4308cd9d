add_compile_options(-fopenmp-simd)  # Only the pragma that marks a loop as vectorizable.
akin_add_subfolders()
