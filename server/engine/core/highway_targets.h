#pragma once

// Include before hwy/foreach_target.h. The kernels keep vectors in arrays, which those of unknown length do not
// allow, and SSSE3 without SSE4 is too rare to be worth compiling.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
