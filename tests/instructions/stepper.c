/* The thread sets its own trap flag, which needs neither ptrace nor the CPU's performance counters. */
#include "stepper.h"

#ifdef __x86_64__

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>
#include <x86intrin.h>

#define TRAP_FLAG 0x100U
#define TICKS_FOR_EACH_READ 40
#define LOCK_PREFIX 0xf0
#define STARTS_WITH(code, bytes) (memcmp(code, bytes, sizeof(bytes) - 1) == 0)

static volatile struct tally tally;
static volatile uint64_t ticks;
static volatile greg_t awaited, stack_at_entry;

static bool is_prefix(uint8_t byte)
{
    return (byte & 0xf0) == 0x40 || (byte && strchr("\xf0\xf2\xf3\x2e\x36\x3e\x26\x64\x65\x66\x67", byte));
}

/* An exchange with memory is locked without saying so, and mfence costs as much. */
static bool locks_without_prefix(const uint8_t *code)
{
    return ((code[0] == 0x86 || code[0] == 0x87) && code[1] < 0xc0) || STARTS_WITH(code, "\x0f\xae\xf0");
}

/* Counts the instruction that comes next. Returns true if it also did that one's work, and moved past it. */
static bool count_next(greg_t *registers)
{
    const uint8_t *code;
    bool locked = false;

    memcpy(&code, &registers[REG_RIP], sizeof code);
    for (; is_prefix(*code); code++)
        locked |= *code == LOCK_PREFIX;
    tally.instructions++;
    tally.locks += locked || locks_without_prefix(code);
    tally.fences += STARTS_WITH(code, "\x0f\xae\xe8");
    tally.system_calls += STARTS_WITH(code, "\x0f\x05");
    tally.reads += STARTS_WITH(code, "\x0f\x31") || STARTS_WITH(code, "\x0f\x01\xf9");
    if (!STARTS_WITH(code, "\x0f\x31"))
        return false;
    ticks += TICKS_FOR_EACH_READ;
    registers[REG_RAX] = (greg_t)(ticks & UINT32_MAX);
    registers[REG_RDX] = (greg_t)(ticks >> 32);
    registers[REG_RIP] = (greg_t)(code + 2);
    return true;
}

static void on_step(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

    (void)number, (void)info;
    if (!stack_at_entry && registers[REG_RIP] != awaited)
        return;
    if (!stack_at_entry)
        stack_at_entry = registers[REG_RSP];
    if (registers[REG_RSP] > stack_at_entry) {
        registers[REG_EFL] &= ~(greg_t)TRAP_FLAG;
        return;
    }
    while (count_next(registers)) {
    }
}

void stepper_start(void)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
}

void stepper_slow_time(void)
{
    _mm_lfence();
    ticks = __rdtsc();
}

void stepper_await(void (*function)(void))
{
    tally = (struct tally){0};
    awaited = (greg_t)function;
    stack_at_entry = 0;
    __writeeflags(__readeflags() | TRAP_FLAG);
}

struct tally stepper_tally(void)
{
    return tally;
}

#endif
