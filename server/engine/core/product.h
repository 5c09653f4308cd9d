#pragma once

#include "server/engine/core/matrix.h"

namespace akin {

// Which factor of a product is transposed.
enum class Transposed { kNeither, kLeft, kRight };

// The one large matrix product: left * right, left' * right or left * right'. It runs near the processor's peak
// (Eigen's own product, built for any x86-64, is five times slower), uses the threads of the enclosing WithThreads,
// and gives the same bits on any number of them. It may be called inside a parallel loop.
FloatMatrix Product(const ConstRef<float>& left, const ConstRef<float>& right,
                    Transposed transposed = Transposed::kNeither);
Matrix Product(const ConstRef<double>& left, const ConstRef<double>& right,
               Transposed transposed = Transposed::kNeither);

// out += scale * the product. `out` must not overlap a factor.
void AddProduct(const ConstRef<float>& left, const ConstRef<float>& right, Transposed transposed, float scale,
                MutableRef<float> out);
void AddProduct(const ConstRef<double>& left, const ConstRef<double>& right, Transposed transposed, double scale,
                MutableRef<double> out);

// out = the product, for one of many products of middling size, as in training a network on batches.
void SetBatchProduct(const ConstRef<float>& left, const ConstRef<float>& right, Transposed transposed,
                     MutableRef<float> out);

// out = left * right, on the calling thread. Fastest where `right` has a multiple of 16 columns.
void SparseProduct(SparseView left, const ConstRef<float>& right, MutableRef<float> out);

}  // namespace akin
