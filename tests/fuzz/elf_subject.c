/* The seed of the ELF readers: a tiny object with the sorts of symbol that compilers write. It is never run. */
#define FUNCTION(name, symbol, result) \
    int name(void) __asm__(symbol);    \
    int name(void)                     \
    {                                  \
        return result;                 \
    }

const char llama_mark[] = "%s.attention.head_count_kv";

static int local(void)
{
    return llama_mark[0];
}

FUNCTION(of_template, "_ZN4grid6refineIiEEvPT_", local())
FUNCTION(of_module, "__grid_MOD_refine", 1)
FUNCTION(of_fortran, "_gfortran_solve_", 2)
FUNCTION(cloned, "local.isra.0", 3)
