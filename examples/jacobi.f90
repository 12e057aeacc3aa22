! Jacobi sweeps, timed through the lapse module. Try: lapse run -- ./jacobi
program jacobi
    use, intrinsic :: iso_fortran_env, only: real64
    use lapse
    implicit none
    integer, parameter :: n = 400, sweeps = 200
    real(real64), allocatable :: u(:, :)
    type(lapse_site) :: sweep
    integer :: step

    sweep = lapse_site_get("sweep", kind=LAPSE_COMPUTE, unit="cells")
    call lapse_push("set up")
    allocate (u(n, n), source=0.0_real64)
    u(:, 1) = 1
    call lapse_pop()

    call lapse_push("solve")
    do step = 1, sweeps
        call lapse_begin(sweep)
        u(2:n - 1, 2:n - 1) = (u(:n - 2, 2:n - 1) + u(3:, 2:n - 1) + u(2:n - 1, :n - 2) + u(2:n - 1, 3:))/4
        call lapse_work((n - 2)**2)
        call lapse_end()
    end do
    call lapse_pop()
    print "(a, f8.5)", "mean ", sum(u)/size(u)
end program
