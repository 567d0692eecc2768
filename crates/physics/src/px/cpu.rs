//! Ends a program that was built for AVX2 with a clear message if the CPU has none.
//! Without this check, the program would die of an illegal instruction.

const MESSAGE: &str = "This program was attached for a CPU with AVX2, and this one has none. Build it again without \
                       x86-64-v3; in a checkout of Topple, that is set in .cargo/config.toml.\n";
/// The message at an address that the assembly can name.
static MESSAGE_BYTES: [u8; MESSAGE.len()] = *MESSAGE.as_bytes().first_chunk().unwrap();

/// Registers the check to run before PhysX's static constructors, which may already use AVX2.
#[used]
#[unsafe(link_section = ".init_array.00001")]
static RUN_AT_START: extern "C" fn() = require_avx2;

/// Written in assembly, since compiled code might itself use the missing instructions.
// SAFETY: rbx is the only callee-saved register that this changes, and it is restored before the return.
#[unsafe(naked)]
extern "C" fn require_avx2() {
    std::arch::naked_asm!(
        "push rbx",
        // Leaf 1, ECX bits 27 and 28: the kernel has enabled XSAVE, and the CPU has AVX.
        "mov eax, 1",
        "cpuid",
        "not ecx",
        "test ecx, 0x18000000",
        "jnz 2f",
        // Leaf 7, EBX bit 5: the CPU has AVX2.
        "mov eax, 7",
        "xor ecx, ecx",
        "cpuid",
        "test ebx, 0x20",
        "jz 2f",
        "pop rbx",
        "ret",
        // write(2, MESSAGE_BYTES, length), then exit_group(2).
        "2:",
        "mov eax, 1",
        "mov edi, 2",
        "lea rsi, [rip + {text}]",
        "mov edx, {length}",
        "syscall",
        "mov eax, 231",
        "syscall",
        text = sym MESSAGE_BYTES,
        length = const MESSAGE.len(),
    )
}
