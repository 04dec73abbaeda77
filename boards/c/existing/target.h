/* The preprocessor turns this into the name of the library that suits the compiler's flags. */
#if defined __ARM_ARCH_PROFILE && __ARM_ARCH_PROFILE == 'M'
#if defined __ARM_PCS_VFP
"thumbv7em-none-eabihf"
#elif defined __ARM_FEATURE_DSP
"thumbv7em-none-eabi"
#else
"thumbv6m-none-eabi"
#endif
#elif defined __unix__ || defined __APPLE__ || defined _WIN32
"native"
#elif defined __riscv && __riscv_xlen == 32 && defined __riscv_compressed && defined __riscv_mul && \
    defined __riscv_float_abi_soft && !defined __riscv_32e
#if defined __riscv_atomic
"riscv32imac-unknown-none-elf"
#else
"riscv32imc-unknown-none-elf"
#endif
#else
#error "hil has no library for this processor and these flags: set HIL_TARGET to its Rust target"
#endif
