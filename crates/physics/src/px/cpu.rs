//! Tells why a program that was built for AVX2 cannot run, where it would die of an illegal instruction.

const MESSAGE: &str = "This program was built for a CPU with AVX2, and this one has none. Build it again without \
                       x86-64-v3; in a checkout of Topple, that is set in .cargo/config.toml.\n";
static TEXT: [u8; MESSAGE.len()] = *MESSAGE.as_bytes().first_chunk().unwrap();

/// It runs before PhysX's static constructors, which may use AVX2 already.
#[used]
#[unsafe(link_section = ".init_array.00001")]
static CHECK: extern "C" fn() = check;

/// In assembly, since the compiler may use the very instructions that are missing.
// SAFETY: it restores rbx, the one register that it changes and that a caller keeps, and returns or ends the process.
#[unsafe(naked)]
extern "C" fn check() {
    std::arch::naked_asm!(
        "push rbx",
        // AVX, and a kernel that saves its registers.
        "mov eax, 1",
        "cpuid",
        "not ecx",
        "test ecx, 0x18000000",
        "jnz 2f",
        "mov eax, 7",
        "xor ecx, ecx",
        "cpuid",
        "test ebx, 0x20",
        "jz 2f",
        "pop rbx",
        "ret",
        // write(2, TEXT, length), then exit_group(2).
        "2:",
        "mov eax, 1",
        "mov edi, 2",
        "lea rsi, [rip + {text}]",
        "mov edx, {length}",
        "syscall",
        "mov eax, 231",
        "syscall",
        text = sym TEXT,
        length = const MESSAGE.len(),
    )
}
