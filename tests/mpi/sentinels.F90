! Passes MPI_IN_PLACE, MPI_BOTTOM and MPI_STATUS_IGNORE on two ranks, through the interface that is defined.
#ifdef USE_mpi_f08
#define HANDLE(name) type(name)
#define ERROR
#else
#define HANDLE(name) integer
#define ERROR , error
#endif
program sentinels
#if defined(USE_mpi_f08)
    use mpi_f08
#elif defined(USE_mpi)
    use mpi
#endif
    implicit none
#ifdef USE_mpif
    include 'mpif.h'
#endif
    integer :: error, rank, sums(3), received(8)
    integer, volatile :: placed(2)
    integer(MPI_ADDRESS_KIND) :: address(1)
    integer(MPI_OFFSET_KIND) :: offset
    logical :: finalized
    HANDLE(MPI_Datatype) :: absolute
    HANDLE(MPI_Request) :: requests(1)
    HANDLE(MPI_File) :: file

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank ERROR)

    sums = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, sums, 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD ERROR)

    placed = 7 * rank
    call MPI_Get_address(placed, address(1) ERROR)
    call MPI_Type_create_hindexed(1, [2], address, MPI_INTEGER, absolute ERROR)
    call MPI_Type_commit(absolute ERROR)
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, 1, MPI_COMM_WORLD ERROR)
    call MPI_Type_free(absolute ERROR)

    received = 0
    call MPI_Isend(sums, 3, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, requests(1) ERROR)
    call MPI_Recv(received, 8, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE ERROR)
    call MPI_Waitall(1, requests, MPI_STATUSES_IGNORE ERROR)
    call MPI_Barrier(MPI_COMM_WORLD ERROR)

    offset = 12 * rank
    call MPI_File_open(MPI_COMM_WORLD, 'sums', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file ERROR)
    call MPI_File_write_at(file, offset, sums, 3, MPI_INTEGER, MPI_STATUS_IGNORE ERROR)
    call MPI_File_close(file ERROR)

    call MPI_Finalize(error)
    if (error /= MPI_SUCCESS) stop 1
    call MPI_Finalized(finalized ERROR)
    if (rank == 0) print '(9i2, l2)', sums, placed, received(1:4), finalized
end program
