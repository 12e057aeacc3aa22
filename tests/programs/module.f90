! Every procedure of the Fortran module.
program every_procedure
    use, intrinsic :: iso_c_binding
    use lapse
    implicit none
    character(32) :: padded = "padded"
    type(lapse_site) :: solve
    type(lapse_scope) :: scope, under
    type(lapse_async) :: request
    type(lapse_figures) :: figures

    if (lapse_start("module.lapse") /= 0) error stop "start"
    if (.not. lapse_recording()) error stop "not recording"
    if (lapse_now_ns() <= 0) error stop "no time"
    call lapse_thread_name("fortran")
    call lapse_label("key", padded)
    call lapse_note("A note.")
    call lapse_phase("first")
    call lapse_mark("begun")
    call lapse_gauge("level", 2.5_c_double, "m")

    solve = lapse_site_get("solve", kind=LAPSE_COMPUTE, deadline_ns=100_c_int64_t, unit="rows")
    scope = lapse_scope_begin(lapse_site_get("main"))
    call lapse_span_add(lapse_context(), solve, 1000_c_int64_t, 1250_c_int64_t, 7_c_int64_t)
    call lapse_push(padded)
    call lapse_work(3)
    call lapse_pop()
    request = lapse_async_begin(lapse_site_get("request"))
    under = lapse_context_enter(lapse_async_context(request))
    call lapse_begin(lapse_site_get("read"))
    call lapse_next(lapse_site_get("reply"))
    call lapse_end()
    call lapse_scope_end(under)
    call lapse_async_end(request)
    call lapse_scope_end(scope)

    if (lapse_find("solve", figures) /= 0) error stop "find"
    print "(4(i0, 1x))", figures%count, figures%total_ns, figures%missed, figures%work
    if (lapse_print() /= 0) error stop "print"
    if (lapse_save("saved.lapse") /= 0) error stop "save"
end program
