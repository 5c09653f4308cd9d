#pragma once

// Compiles a plain function once for each of these instruction sets, and lets the processor choose. It widens loops
// that are marked `#pragma omp simd`, but not Eigen's. The choice is made before ThreadSanitizer has started.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define AKIN_VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define AKIN_VECTORIZED
#endif
