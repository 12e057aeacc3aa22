#include "runtime/copies.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "os/compiler.h"

/* Weak, so that a fully static program links without a warning. It has nothing to unload. */
#pragma weak dlopen

#define NOTE_OWNER "lapse"
#define NOTE_TYPE 1

/* What a note leads to. Like struct service, it only grows. */
struct copy {
    const struct service *service;
    /* The copy's lapse_impl_active. NULL until it has connected, for until then it may not even be relocated. */
    _Atomic(const struct lapse_impl_calls **) active;
};

__attribute__((used, visibility("hidden"))) struct copy lapse_this_copy = {.service = &own_service};

/* The note holds a distance rather than an address, so it needs no relocation. */
__asm__(".pushsection .note.lapse, \"a\", %note\n"
        ".balign 4\n"
        ".long 6, 4, 1\n"
        ".asciz \"" NOTE_OWNER "\"\n"
        ".balign 4\n"
        ".long lapse_this_copy - .\n"
        ".popsection");

struct search {
    struct copy *first;
    const char *first_object;
    const struct lapse_impl_calls *calls_to_give; /* NULL to stop at the first copy */
};

static void visit_copy(struct search *search, struct copy *copy, const char *object)
{
    /* Pairs with the store in connect_copy(). */
    const struct lapse_impl_calls **active = atomic_load(&copy->active);

    if (!search->first) {
        search->first = copy;
        search->first_object = object;
    }
    if (search->calls_to_give && active)
        __atomic_store_n(active, search->calls_to_give, __ATOMIC_SEQ_CST);
}

static void visit_notes(struct search *search, const char *object, const char *next, const ElfW(Phdr) * segment)
{
    size_t alignment = GREATER(segment->p_align, 4);

    for (const char *end = next + segment->p_memsz; next + sizeof(ElfW(Nhdr)) <= end;) {
        const ElfW(Nhdr) *note = (const void *)next;
        const char *contents = next + ROUND_UP(sizeof *note + note->n_namesz, alignment);
        int32_t distance;

        next = contents + ROUND_UP((size_t)note->n_descsz, alignment);
        if (next <= end && note->n_type == NOTE_TYPE && note->n_namesz == sizeof NOTE_OWNER &&
            note->n_descsz == sizeof distance && memcmp(note + 1, NOTE_OWNER, sizeof NOTE_OWNER) == 0) {
            memcpy(&distance, contents, sizeof distance);
            visit_copy(search, (struct copy *)(void *)(contents + distance), object);
        }
    }
}

static bool is_mapped(const struct dl_phdr_info *object, const ElfW(Phdr) * notes)
{
    for (size_t index = 0; index < object->dlpi_phnum; index++) {
        const ElfW(Phdr) *load = &object->dlpi_phdr[index];

        if (load->p_type == PT_LOAD && load->p_vaddr <= notes->p_vaddr &&
            notes->p_vaddr + notes->p_memsz <= load->p_vaddr + load->p_memsz)
            return true;
    }
    return false;
}

static int visit_object(struct dl_phdr_info *object, size_t size, void *context)
{
    struct search *search = context;

    (void)size;
    for (size_t index = 0; index < object->dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[index];

        if (segment->p_type == PT_NOTE && is_mapped(object, segment))
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
            visit_notes(search, object->dlpi_name, (const char *)(object->dlpi_addr + segment->p_vaddr), segment);
    }
    return search->first && !search->calls_to_give;
}

static struct search search_copies(const struct lapse_impl_calls *calls_to_give)
{
    struct search search = {.calls_to_give = calls_to_give};

    dl_iterate_phdr(visit_object, &search);
    if (!search.first) /* a linker script discarded the notes */
        visit_copy(&search, &lapse_this_copy, "");
    return search;
}

const struct service *serving_copy(void)
{
    /* Relaxed: it points to constants, and every thread finds the same. */
    static _Atomic(const struct service *) serving;

    if (likely(peek(serving)))
        return peek(serving);

    KEEP_ERRNO;
    struct search search = search_copies(NULL);

    poke(serving, search.first->service);
    if (dlopen && search.first_object[0])
        dlopen(search.first_object, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    return search.first->service;
}

void copies_activate(const struct lapse_impl_calls *calls)
{
    search_copies(calls);
}

static const struct lapse_impl_calls unconnected_calls;

/* Either copies_activate() sees this copy, or wake() sees that recording has started: both sides are sequentially
 * consistent. A copy that never records pins nothing, so its plugin can be unloaded as before. */
__attribute__((constructor(101))) static void connect_copy(void)
{
    KEEP_ERRNO;
    const struct lapse_impl_calls *expected = &unconnected_calls;

    if (!__atomic_compare_exchange_n(&lapse_impl_active, &expected, NULL, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        return;
    atomic_store(&lapse_this_copy.active, &lapse_impl_active);

    const struct lapse_impl_calls *calls = search_copies(NULL).first->service->wake();

    if (calls) {
        serving_copy();
        __atomic_store_n(&lapse_impl_active, calls, __ATOMIC_SEQ_CST);
    }
}

const struct lapse_impl_calls *active_calls(void)
{
    if (unlikely(LAPSE_IMPL_CALLS == &unconnected_calls))
        connect_copy();
    return LAPSE_IMPL_CALLS;
}

static void end_any(lapse_scope scope)
{
    if (scope)
        lapse_scope_end(scope);
    else
        lapse_end();
}

/* Serves spans that come before the constructor. The public functions connect first. */
static const struct lapse_impl_calls unconnected_calls = {
    .scope_begin = lapse_scope_begin,
    .begin = lapse_begin,
    .push = lapse_push,
    .next = lapse_next,
    .end = end_any,
    .work = lapse_work,
};

const struct lapse_impl_calls *lapse_impl_active = &unconnected_calls;
