/* The sizes of datatypes. Asking MPI costs up to half a span, so those of the predefined types are remembered. */
#ifndef LAPSE_ADAPTERS_MPI_TYPE_SIZES_H
#define LAPSE_ADAPTERS_MPI_TYPE_SIZES_H

#include <stdatomic.h>
#include <stdint.h>

#include <mpi.h>

#define TYPE_SLOT_BITS 10
#define TYPE_SIZE_BITS 8

/* A slot holds a handle above its size, or above zero for a type whose handle may be freed and used again. A handle in
 * Fortran is the one in C (MPICH) or too small to be a pointer (Open MPI), so the languages share the table.
 * All access is relaxed: a slot is one word, and stands alone. */
extern __attribute__((visibility("hidden"))) _Atomic uint64_t type_slots[1 << TYPE_SLOT_BITS];

static inline _Atomic uint64_t *type_slot(uint64_t handle)
{
    return &type_slots[handle * 0x9e3779b97f4a7c15 >> (64 - TYPE_SLOT_BITS)];
}

/* Returns 0 if MPI must be asked. */
static inline uint64_t remembered_type_size(uint64_t handle)
{
    uint64_t size = atomic_load_explicit(type_slot(handle), memory_order_relaxed) ^ handle << TYPE_SIZE_BITS;

    return size >> TYPE_SIZE_BITS ? 0 : size;
}

uint64_t ask_type_size(uint64_t handle, MPI_Datatype type);

static inline uint64_t c_type_size(MPI_Datatype type)
{
    uint64_t size = remembered_type_size((uintptr_t)type);

    return size ? size : ask_type_size((uintptr_t)type, type);
}

static inline uint64_t fortran_type_size(MPI_Fint type)
{
    uint64_t size = remembered_type_size((uintptr_t)type);

    return size ? size : ask_type_size((uintptr_t)type, PMPI_Type_f2c(type));
}

#endif
