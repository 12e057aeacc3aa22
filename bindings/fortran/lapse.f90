! lapse for Fortran 2008. Each procedure has the contract of the C function with its name in lapse/lapse.h.
! Trailing blanks in strings are ignored. A status is 0 or -errno.
module lapse
    use, intrinsic :: iso_c_binding
    implicit none
    private

    public :: lapse_site_get, lapse_begin, lapse_next, lapse_end, lapse_push, lapse_pop, lapse_work
    public :: lapse_scope_begin, lapse_scope_end, lapse_context, lapse_context_enter
    public :: lapse_async_begin, lapse_async_context, lapse_async_end, lapse_span_add, lapse_now_ns
    public :: lapse_phase, lapse_mark, lapse_gauge, lapse_label, lapse_note, lapse_thread_name
    public :: lapse_tag, lapse_async_tag, lapse_trigger, lapse_pause, lapse_resume, lapse_reset, lapse_switch
    public :: lapse_start, lapse_recording, lapse_find, lapse_print, lapse_save

    integer, parameter, public :: LAPSE_GENERIC = 0, LAPSE_COMPUTE = 1, LAPSE_IO = 2, LAPSE_COPY = 3, &
                                  LAPSE_ASYNC_COPY = 4, LAPSE_GPU = 5, LAPSE_DRIVER = 6, LAPSE_OVERLAP = 7, &
                                  LAPSE_COMMUNICATION = 8, LAPSE_WAIT = 9
    integer, parameter, public :: LAPSE_KEEP = 4
    integer, parameter, public :: LAPSE_PAUSED = 1, LAPSE_TRACE = 2, LAPSE_REALTIME = 4

    type, public :: lapse_site
        type(c_ptr), private :: handle = c_null_ptr
    end type

    type, public :: lapse_path
        type(c_ptr), private :: handle = c_null_ptr
    end type

    type, public :: lapse_scope
        integer(c_int64_t), private :: token = 0
    end type

    type, bind(c), public :: lapse_async
        integer(c_int64_t), private :: opaque(4) = 0
    end type

    type, bind(c), public :: lapse_figures
        integer(c_size_t), private :: size = 0
        type(c_ptr), private :: name = c_null_ptr
        integer(c_int32_t), private :: depth = 0
        integer(c_int) :: kind = 0
        integer(c_int64_t) :: count = 0, total_ns = 0, self_ns = 0, min_ns = 0, max_ns = 0, stddev_ns = 0
        integer(c_int64_t) :: p50_ns = 0, p90_ns = 0, p99_ns = 0, p999_ns = 0, p9999_ns = 0
        integer(c_int64_t) :: open = 0, open_ns = 0, missed = 0, work = 0
    end type

    type, bind(c) :: site_options
        integer(c_size_t) :: size = 0
        integer(c_int) :: kind = 0
        integer(c_int32_t) :: line = 0
        type(c_ptr) :: file = c_null_ptr
        integer(c_int64_t) :: deadline_ns = 0
        type(c_ptr) :: unit = c_null_ptr, category = c_null_ptr
        integer(c_int64_t) :: flags = 0
    end type

    type, bind(c) :: start_options
        integer(c_size_t) :: size = 0
        type(c_ptr) :: output = c_null_ptr
        integer(c_int64_t) :: flags = 0
    end type

    abstract interface
        subroutine takes_text(text) bind(c)
            import
            character(kind=c_char), intent(in) :: text(*)
        end subroutine
        subroutine takes_pointer(pointer) bind(c)
            import
            type(c_ptr), value :: pointer
        end subroutine
        subroutine takes_integer(number) bind(c)
            import
            integer(c_int64_t), value :: number
        end subroutine
        integer(c_int64_t) function opens_scope(pointer) bind(c)
            import
            type(c_ptr), value :: pointer
        end function
    end interface

    procedure(takes_text), bind(c, name="lapse_push") :: c_push
    procedure(takes_text), bind(c, name="lapse_phase") :: c_phase
    procedure(takes_text), bind(c, name="lapse_mark") :: c_mark
    procedure(takes_text), bind(c, name="lapse_note") :: c_note
    procedure(takes_text), bind(c, name="lapse_thread_name") :: c_thread_name
    procedure(takes_text), bind(c, name="lapse_trigger") :: c_trigger
    procedure(takes_pointer), bind(c, name="lapse_begin") :: c_begin
    procedure(takes_pointer), bind(c, name="lapse_next") :: c_next
    procedure(takes_pointer), bind(c, name="lapse_snapshot_free") :: c_snapshot_free
    procedure(takes_integer), bind(c, name="lapse_tag") :: c_tag
    procedure(takes_integer), bind(c, name="lapse_work") :: c_work
    procedure(takes_integer), bind(c, name="lapse_scope_end") :: c_scope_end
    procedure(opens_scope), bind(c, name="lapse_scope_begin") :: c_scope_begin
    procedure(opens_scope), bind(c, name="lapse_context_enter") :: c_context_enter

    interface lapse_work
        module procedure work_32, work_64
    end interface

    interface lapse_tag
        module procedure tag_32, tag_64
    end interface

    interface
        subroutine lapse_pause() bind(c)
        end subroutine
        subroutine lapse_resume() bind(c)
        end subroutine
        subroutine lapse_reset() bind(c)
        end subroutine
        subroutine lapse_async_tag(span, tag) bind(c)
            import
            type(lapse_async), intent(inout) :: span
            integer(c_int64_t), value :: tag
        end subroutine
        integer(c_int) function c_switch(pattern, on) bind(c, name="lapse_switch")
            import
            character(kind=c_char), intent(in) :: pattern(*)
            integer(c_int), value :: on
        end function
        subroutine lapse_end() bind(c)
        end subroutine
        subroutine lapse_pop() bind(c)
        end subroutine
        integer(c_int64_t) function lapse_now_ns() bind(c)
            import
        end function
        type(c_ptr) function c_site_get(name, options) bind(c, name="lapse_site_get")
            import
            character(kind=c_char), intent(in) :: name(*)
            type(site_options), intent(in) :: options
        end function
        type(c_ptr) function c_context() bind(c, name="lapse_context")
            import
        end function
        type(lapse_async) function c_async_begin(site) bind(c, name="lapse_async_begin")
            import
            type(c_ptr), value :: site
        end function
        type(c_ptr) function c_async_context(span) bind(c, name="lapse_async_context")
            import
            type(lapse_async), intent(in) :: span
        end function
        subroutine c_async_end(span, work) bind(c, name="lapse_async_end")
            import
            type(lapse_async), intent(inout) :: span
            integer(c_int64_t), value :: work
        end subroutine
        subroutine c_span_add(parent, site, begin_ns, end_ns, work) bind(c, name="lapse_span_add")
            import
            type(c_ptr), value :: parent, site
            integer(c_int64_t), value :: begin_ns, end_ns, work
        end subroutine
        subroutine c_gauge(name, value, unit) bind(c, name="lapse_gauge")
            import
            character(kind=c_char), intent(in) :: name(*), unit(*)
            real(c_double), value :: value
        end subroutine
        subroutine c_label(key, value) bind(c, name="lapse_label")
            import
            character(kind=c_char), intent(in) :: key(*), value(*)
        end subroutine
        integer(c_int) function c_start(options) bind(c, name="lapse_start")
            import
            type(start_options), intent(in) :: options
        end function
        integer(c_int) function c_recording() bind(c, name="lapse_recording")
            import
        end function
        integer(c_int) function c_snapshot_take(snapshot) bind(c, name="lapse_snapshot_take")
            import
            type(c_ptr), intent(out) :: snapshot
        end function
        integer(c_int) function c_snapshot_find(snapshot, name, figures) bind(c, name="lapse_snapshot_find")
            import
            type(c_ptr), value :: snapshot
            character(kind=c_char), intent(in) :: name(*)
            type(lapse_figures), intent(inout) :: figures
        end function
        integer(c_int) function c_print(stream) bind(c, name="lapse_print")
            import
            type(c_ptr), value :: stream
        end function
        integer(c_int) function c_save(path) bind(c, name="lapse_save")
            import
            character(kind=c_char), intent(in) :: path(*)
        end function
    end interface

contains

    pure function c_string(text) result(ended)
        character(*), intent(in) :: text
        character(len_trim(text) + 1, c_char) :: ended

        ended = text
        ended(len(ended):) = c_null_char
    end function

    pure integer(c_int64_t) function or_zero(number)
        integer(c_int64_t), intent(in), optional :: number

        or_zero = 0
        if (present(number)) or_zero = number
    end function

    type(lapse_site) function lapse_site_get(name, kind, deadline_ns, unit, flags) result(site)
        character(*), intent(in) :: name
        integer, intent(in), optional :: kind, flags
        integer(c_int64_t), intent(in), optional :: deadline_ns
        character(*), intent(in), optional :: unit
        character(kind=c_char), allocatable, target :: c_unit(:)
        type(site_options) :: options

        options = site_options(deadline_ns=or_zero(deadline_ns))
        if (present(kind)) options%kind = int(kind, c_int)
        if (present(flags)) options%flags = flags
        if (present(unit)) then
            c_unit = transfer(trim(unit)//c_null_char, [c_null_char])
            options%unit = c_loc(c_unit)
        end if
        site%handle = c_site_get(c_string(name), options)
    end function

    subroutine lapse_begin(site)
        type(lapse_site), intent(in) :: site

        call c_begin(site%handle)
    end subroutine

    subroutine lapse_next(site)
        type(lapse_site), intent(in) :: site

        call c_next(site%handle)
    end subroutine

    subroutine lapse_push(name)
        character(*), intent(in) :: name

        if (lapse_recording()) call c_push(c_string(name))
    end subroutine

    subroutine work_32(amount)
        integer(c_int32_t), intent(in) :: amount

        call work_64(int(amount, c_int64_t))
    end subroutine

    subroutine work_64(amount)
        integer(c_int64_t), intent(in) :: amount

        call c_work(amount)
    end subroutine

    type(lapse_scope) function lapse_scope_begin(site) result(scope)
        type(lapse_site), intent(in) :: site

        scope%token = c_scope_begin(site%handle)
    end function

    subroutine lapse_scope_end(scope)
        type(lapse_scope), intent(in) :: scope

        call c_scope_end(scope%token)
    end subroutine

    type(lapse_path) function lapse_context() result(context)
        context%handle = c_context()
    end function

    type(lapse_scope) function lapse_context_enter(context) result(scope)
        type(lapse_path), intent(in) :: context

        scope%token = c_context_enter(context%handle)
    end function

    type(lapse_async) function lapse_async_begin(site) result(span)
        type(lapse_site), intent(in) :: site

        span = c_async_begin(site%handle)
    end function

    type(lapse_path) function lapse_async_context(span) result(context)
        type(lapse_async), intent(in) :: span

        context%handle = c_async_context(span)
    end function

    subroutine lapse_async_end(span, work)
        type(lapse_async), intent(inout) :: span
        integer(c_int64_t), intent(in), optional :: work

        call c_async_end(span, or_zero(work))
    end subroutine

    subroutine lapse_span_add(parent, site, begin_ns, end_ns, work)
        type(lapse_path), intent(in) :: parent
        type(lapse_site), intent(in) :: site
        integer(c_int64_t), intent(in) :: begin_ns, end_ns
        integer(c_int64_t), intent(in), optional :: work

        call c_span_add(parent%handle, site%handle, begin_ns, end_ns, or_zero(work))
    end subroutine

    subroutine lapse_phase(name)
        character(*), intent(in) :: name

        call c_phase(c_string(name))
    end subroutine

    subroutine lapse_mark(name)
        character(*), intent(in) :: name

        call c_mark(c_string(name))
    end subroutine

    subroutine lapse_gauge(name, value, unit)
        character(*), intent(in) :: name
        real(c_double), intent(in) :: value
        character(*), intent(in), optional :: unit

        if (present(unit)) then
            call c_gauge(c_string(name), value, c_string(unit))
        else
            call c_gauge(c_string(name), value, c_string(""))
        end if
    end subroutine

    subroutine lapse_label(key, value)
        character(*), intent(in) :: key, value

        call c_label(c_string(key), c_string(value))
    end subroutine

    subroutine lapse_note(text)
        character(*), intent(in) :: text

        call c_note(c_string(text))
    end subroutine

    subroutine lapse_thread_name(name)
        character(*), intent(in) :: name

        call c_thread_name(c_string(name))
    end subroutine

    subroutine tag_32(tag)
        integer(c_int32_t), intent(in) :: tag

        call tag_64(int(tag, c_int64_t))
    end subroutine

    subroutine tag_64(tag)
        integer(c_int64_t), intent(in) :: tag

        call c_tag(tag)
    end subroutine

    subroutine lapse_trigger(reason)
        character(*), intent(in) :: reason

        call c_trigger(c_string(reason))
    end subroutine

    integer function lapse_switch(pattern, on) result(status)
        character(*), intent(in) :: pattern
        logical, intent(in) :: on

        status = c_switch(c_string(pattern), merge(1_c_int, 0_c_int, on))
    end function

    integer function lapse_start(output, flags) result(status)
        character(*), intent(in), optional :: output
        integer, intent(in), optional :: flags
        character(kind=c_char), allocatable, target :: c_output(:)
        type(start_options) :: options

        options = start_options()
        if (present(flags)) options%flags = flags
        if (present(output)) then
            c_output = transfer(trim(output)//c_null_char, [c_null_char])
            options%output = c_loc(c_output)
        end if
        status = c_start(options)
    end function

    logical function lapse_recording()
        lapse_recording = c_recording() /= 0
    end function

    ! Takes a snapshot, and gives the figures of the site called `name` in it.
    integer function lapse_find(name, figures) result(status)
        character(*), intent(in) :: name
        type(lapse_figures), intent(out) :: figures
        type(c_ptr) :: snapshot

        status = c_snapshot_take(snapshot)
        if (status == 0) status = c_snapshot_find(snapshot, c_string(name), figures)
        call c_snapshot_free(snapshot)
    end function

    ! Prints the report so far on standard error.
    integer function lapse_print() result(status)
        status = c_print(c_null_ptr)
    end function

    integer function lapse_save(path) result(status)
        character(*), intent(in) :: path

        status = c_save(c_string(path))
    end function

end module
