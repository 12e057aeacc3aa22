module grid
    implicit none
contains
    subroutine refine(cells)
        integer, intent(inout) :: cells
        cells = 2 * cells
    end subroutine
end module

subroutine solve(cells)
    use grid
    implicit none
    integer, intent(inout) :: cells
    call refine(cells)
    call refine(cells)
end subroutine

program mesh
    implicit none
    integer :: cells = 1
    call solve(cells)
    print '(i0)', cells
end program
