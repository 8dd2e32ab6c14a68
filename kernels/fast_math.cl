// The start of the code that `fast_math` covers.

// Each operation is a statement of its own, and standard contraction stops at the end of one.
#if __clang_major__ >= 11
#pragma clang fp contract(fast) reassociate(on)
#endif

// NVIDIA's `native_rsqrt` spends three more instructions on denormals, even where they are flushed.
#if defined(__NV_CL_C_VERSION) || defined(cl_nv_pragma_unroll)
static float acc_fast_rsqrt(float x) {
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
    return inverse;
}
#else
#define acc_fast_rsqrt(x) native_rsqrt(x)
#endif
