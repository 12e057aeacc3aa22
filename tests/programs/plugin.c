/* Built twice with different names of one length, so that the second may be loaded at the first one's addresses. */
#include <lapse/lapse.h>

void plugin_work(void);

void plugin_work(void)
{
    LAPSE_SCOPE(PLUGIN_NAME);
    lapse_mark(PLUGIN_NAME);
}
