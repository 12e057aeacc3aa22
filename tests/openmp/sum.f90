program main
    implicit none
    integer :: index, total

    total = 0
    !$omp parallel do num_threads(3) reduction(+:total)
    do index = 1, 100
        total = total + index
    end do
    print '(i0)', total
end program
