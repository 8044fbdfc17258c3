/* lockstep c++ includes this in every file. A fence in inline assembly is invisible to instrumentation, so these
 * macros of the assembler's make it set a byte as well, which the runtime heeds at the thread's next call: the first
 * for a full fence, the second for a lesser one, and the third for a lock prefix. They change no register, flag or
 * red zone, and end with the instruction's own bytes. */
#pragma GCC system_header
#if !defined(__ASSEMBLER__) && defined(__x86_64__)
__asm__(
    ".ifndef .Llockstep_fences\n"
    ".set .Llockstep_fences, 1\n"
    ".macro lockstep_fence kind, bytes:vararg\n"
    /* These are written as bytes, so that they also assemble under -masm=intel. */
    "  .byte 0x48, 0x8d, 0x64, 0x24, 0x80, 0x50\n" /* lea -128(%rsp), %rsp; push %rax */
    "  .byte 0x48, 0x8b, 0x05\n"                   /* mov lockstep_assembly_fence@GOTPCREL(%rip), %rax */
    "  .long lockstep_assembly_fence@GOTPCREL-4\n"
    "  .byte 0xc6, 0x40, \\kind, 1\n"                       /* movb $1, kind(%rax) */
    "  .byte 0x58, 0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0\n" /* pop %rax; lea 128(%rsp), %rsp */
    "  .byte \\bytes\n"
    ".endm\n"
    ".macro mfence\n lockstep_fence 0, 0x0f, 0xae, 0xf0\n .endm\n"
    ".macro lfence\n lockstep_fence 1, 0x0f, 0xae, 0xe8\n .endm\n"
    ".macro sfence\n lockstep_fence 1, 0x0f, 0xae, 0xf8\n .endm\n"
    ".macro lock instruction:vararg\n lockstep_fence 2, 0xf0\n \\instruction\n .endm\n"
    ".endif\n");

/* Clang turns these intrinsics into instructions without its assembler. */
#ifdef __clang__
#define LOCKSTEP_INLINE extern __inline__ __attribute__((__gnu_inline__, __always_inline__))
#ifdef __cplusplus
extern "C" {
#endif
LOCKSTEP_INLINE void lockstep_mfence(void) { __asm__ __volatile__("mfence" : : : "memory"); }
LOCKSTEP_INLINE void lockstep_lfence(void) { __asm__ __volatile__("lfence" : : : "memory"); }
LOCKSTEP_INLINE void lockstep_sfence(void) { __asm__ __volatile__("sfence" : : : "memory"); }
#ifdef __cplusplus
}
#endif
#define _mm_mfence lockstep_mfence
#define _mm_lfence lockstep_lfence
#define _mm_sfence lockstep_sfence
#endif

#elif !defined(__ASSEMBLER__) && defined(__aarch64__)
__asm__(
    ".ifndef .Llockstep_fences\n"
    ".set .Llockstep_fences, 1\n"
    ".macro lockstep_fence instruction\n"
    "  stp x0, x1, [sp, #-16]!\n"
    "  adrp x0, :got:lockstep_assembly_fence\n"
    "  ldr x0, [x0, :got_lo12:lockstep_assembly_fence]\n"
    "  mov w1, #1\n"
    "  strb w1, [x0]\n"
    "  ldp x0, x1, [sp], #16\n"
    "  .inst \\instruction\n"
    ".endm\n"
    ".macro dmb scope\n lockstep_fence 0xd5033fbf\n .endm\n"
    ".macro dsb scope\n lockstep_fence 0xd5033f9f\n .endm\n"
    ".endif\n");
#endif
