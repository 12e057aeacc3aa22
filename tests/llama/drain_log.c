/* Preloaded. Newer builds of llama.cpp exit without waiting for their log's thread, and may lose their last lines. */
struct common_log;

__attribute__((weak)) struct common_log *common_log_main(void) __asm__("_Z15common_log_mainv");
__attribute__((weak)) void common_log_pause(struct common_log *log) __asm__("_Z16common_log_pauseP10common_log");

__attribute__((destructor)) static void drain_log(void)
{
    if (common_log_main && common_log_pause)
        common_log_pause(common_log_main());
}
