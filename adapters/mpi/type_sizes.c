#include "type_sizes.h"

#include <stdbool.h>

_Atomic uint64_t type_slots[1 << TYPE_SLOT_BITS];

#ifdef OPEN_MPI
static bool is_predefined(MPI_Datatype type)
{
    int integers, addresses, types, combiner;

    return PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner) == MPI_SUCCESS &&
           combiner == MPI_COMBINER_NAMED;
}
#else
/* The top two bits say so. MPI_Type_get_envelope() would raise an error for a type made with large counts. */
static bool is_predefined(MPI_Datatype type)
{
    return (uint32_t)type >> 30 == (uint32_t)MPI_INT >> 30;
}
#endif

uint64_t ask_type_size(uint64_t handle, MPI_Datatype type)
{
    _Atomic uint64_t *slot = type_slot(handle);
    uint64_t key = handle << TYPE_SIZE_BITS;
    MPI_Count size = 0;

    if (PMPI_Type_size_x(type, &size) != MPI_SUCCESS || size < 0)
        return 0;
    if (atomic_load_explicit(slot, memory_order_relaxed) != key) {
        bool lasting = size >> TYPE_SIZE_BITS == 0 && is_predefined(type);

        atomic_store_explicit(slot, lasting ? key | (uint64_t)size : key, memory_order_relaxed);
    }
    return (uint64_t)size;
}
