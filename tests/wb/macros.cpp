/* The macros as a lab spells them, with nothing but <wb.h>. The tests compile it again in several ways. */
#include <wb.h>

struct shape {
    int rows, columns;
};

static std::ostream &operator<<(std::ostream &out, const shape &its)
{
    return out << its.rows << 'x' << its.columns;
}

static void finish_upload(int count)
{
    wbTime_stop(Copy, "upload ", count, " floats");
}

int main()
{
    char buffer[] = "buffer";

    wbTime_start(Generic, "all");
    wbTime_start(Copy, "upload ", 1024, " floats");
    finish_upload(1024);
    wbTime_start(IO, true, ' ', false, ' ', 2.5, ' ', 7UL, ' ', string("text"), ' ', buffer, ' ', shape{2, 3}, '.');
    wbTime_stop(IO, "");
    wbTime_start(GPU, vector<int>{1, 2}, vector<double>{0.5}, vector<string>{"a\\b", "c"}, vector<int>());
    wbTime_stop(GPU, );
    wbTime_start(Driver, );
    wbTime_start(CopyAsync, "stream");
    wbTime_start(Compute, "kernel");
    wbTime_stop(CopyAsync, "stream");
    wbTime_stop(Compute, "kernel");
    wbTime_stop(Driver, );
    wbTime_stop(Generic, "all");
    wbTime_start(CPUGPUOverlap, "left running");
    return 0;
}
