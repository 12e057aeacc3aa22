/* Declares the flag itself, by its later name and without the header. */
extern int cpu_meas_enabled;

int later_flag(void);

int later_flag(void)
{
    return cpu_meas_enabled;
}
