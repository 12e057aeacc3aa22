/* One span and nothing else, so that recording has to start and a profile has to be written. */
#include <lapse/lapse.h>

int main(void)
{
    LAPSE_SCOPE("main");
    return 0;
}
