// A region in a function whose name is mostly template arguments.
#include <map>
#include <string>

template <typename Unused> int count_members()
{
    int count = 0;

#pragma omp parallel num_threads(2) /* count */
#pragma omp atomic
    count++;
    return count;
}

int main()
{
    return count_members<std::map<std::string, std::string>>() == 2 ? 0 : 1;
}
