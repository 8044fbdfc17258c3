/* lockstep c++ includes this in every file. A fence in inline assembly is invisible to instrumentation, so
 * these macros of the assembler's make it set a flag as well, which the runtime heeds at the thread's next call.
 * They change no register, flag or red zone, and end with the instruction's own bytes. */
#if !defined(__ASSEMBLER__) && defined(__x86_64__)
__asm__(
    ".ifndef .Llockstep_fences\n"
    ".set .Llockstep_fences, 1\n"
    ".macro lockstep_fence last_byte\n"
    "  lea -128(%rsp), %rsp\n"
    "  push %rax\n"
    "  mov lockstep_assembly_fence@GOTPCREL(%rip), %rax\n"
    "  movb $1, (%rax)\n"
    "  pop %rax\n"
    "  lea 128(%rsp), %rsp\n"
    "  .byte 0x0f, 0xae, \\last_byte\n"
    ".endm\n"
    ".macro lfence\n lockstep_fence 0xe8\n .endm\n"
    ".macro mfence\n lockstep_fence 0xf0\n .endm\n"
    ".macro sfence\n lockstep_fence 0xf8\n .endm\n"
    ".endif\n");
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
