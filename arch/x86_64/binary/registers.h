/* x86-64's registers in DWARF's numbering. */
#ifndef PTAP_ARCH_X86_64_BINARY_REGISTERS_H
#define PTAP_ARCH_X86_64_BINARY_REGISTERS_H

#include <Zydis/Zydis.h>

enum x86_64_register {
    RAX,
    RDX,
    RCX,
    RBX,
    RSI,
    RDI,
    RBP,
    RSP,
    R8,
    R9,
    R10,
    R11,
    R15 = 15,
    RIP,
    XMM0,
    ST0 = XMM0 + 16,
    ST7 = ST0 + 7,
    NO_REGISTER,
};

/* The general or vector register of which `part` is a part, or NO_REGISTER. */
static inline unsigned x86_64_register_number(ZydisRegister part)
{
    static const unsigned first_eight[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI};
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
    if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_RDI)
        return first_eight[whole - ZYDIS_REGISTER_RAX];
    if (whole >= ZYDIS_REGISTER_R8 && whole <= ZYDIS_REGISTER_R15)
        return R8 + (whole - ZYDIS_REGISTER_R8);
    if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM15)
        return XMM0 + (whole - ZYDIS_REGISTER_ZMM0);
    return NO_REGISTER;
}

#endif
