/* A library has its own copy of NVTX, which loads the tool again. */
#include "plugin.h"

#include <nvtx3/nvToolsExt.h>

void plugin_work_and_pop(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");

    nvtxDomainRangePushEx(domain, &(nvtxEventAttributes_t){.version = NVTX_VERSION,
                                                           .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                                           .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                                           .message.ascii = "step"});
    nvtxDomainRangePop(domain);
    nvtxDomainDestroy(domain);
    nvtxRangePop();
}
