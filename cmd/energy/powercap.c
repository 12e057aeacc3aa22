/* RAPL, through the kernel's powercap tree. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "energy/sensors.h"
#include "runtime/variables.h"

#define USUAL_ROOT "/sys/class/powercap"
#define ZONE_NAME_BYTES 40
#define PACKAGE_PREFIX "package-"

struct search {
    struct sensors *sensors;
    char root[PATH_MAX];
    size_t zones;
    char unread[SENSOR_TEXT_BYTES]; /* the first zone that would count in the total, and cannot be read */
    int error;
};

/* These return 0 or -errno, and take either for `fd`. */
static int read_line(int fd, char *text, size_t capacity)
{
    ssize_t length = fd < 0 ? 0 : pread(fd, text, capacity - 1, 0);
    int error = length < 0 ? -errno : LESSER(fd, 0);

    text[GREATER(length, 0)] = '\0';
    text[strcspn(text, "\r\n")] = '\0';
    return error;
}

static int read_number(int fd, uint64_t *value)
{
    char text[32];
    int error = read_line(fd, text, sizeof text);

    if (!error && (!text[0] || text[strspn(text, "0123456789")]))
        error = -EBADMSG;
    *value = error ? 0 : strtoull(text, NULL, 10);
    return error;
}

static int open_in(int folder, const char *file)
{
    int fd = openat(folder, file, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    return fd < 0 ? -errno : fd;
}

static int close_after(int fd, int result)
{
    if (fd >= 0)
        close(fd);
    return result;
}

static int read_name(int folder, const char *file, char name[ZONE_NAME_BYTES])
{
    int fd = open_in(folder, file);

    return close_after(fd, read_line(fd, name, ZONE_NAME_BYTES));
}

/* The file stays open, since finding it costs more than reading it. One that failed or was replaced is opened again. */
static int read_energy(struct sensor *sensor, uint64_t *value)
{
    struct stat status;

    if (sensor->fd >= 0 && fstat(sensor->fd, &status) == 0 && status.st_nlink > 0 &&
        read_number(sensor->fd, value) == 0)
        return 0;
    sensor->fd = close_after(sensor->fd, open_in(sensor->folder, "energy_uj"));
    return read_number(sensor->fd, value);
}

static bool read_counter(struct sensor *sensor, uint64_t *value)
{
    return read_energy(sensor, value) == 0;
}

static enum energy_domain domain_named(const char *name)
{
    static const char *const names[DOMAINS] = {
        [DOMAIN_DRAM] = "dram", [DOMAIN_CORE] = "core", [DOMAIN_UNCORE] = "uncore", [DOMAIN_PLATFORM] = "psys"};

    for (int domain = 0; domain < DOMAINS; domain++)
        if (names[domain] && strcmp(name, names[domain]) == 0)
            return (enum energy_domain)domain;
    return strncmp(name, PACKAGE_PREFIX, strlen(PACKAGE_PREFIX)) == 0 ? DOMAIN_PACKAGE : DOMAIN_OTHER;
}

/* A zone goes by its name, led by that of its parent: intel-rapl:0:2 may be package-0/dram. */
static bool name_zone(const struct search *search, const char *entry, struct sensor *sensor)
{
    char own[ZONE_NAME_BYTES], parent[ZONE_NAME_BYTES] = "", file[2 * PATH_MAX];
    const char *last_colon = strrchr(entry, ':');

    if (read_name(sensor->folder, "name", own) != 0)
        return false;
    snprintf(file, sizeof file, "%s/%.*s/name", search->root, (int)(last_colon - entry), entry);
    if (last_colon != strchr(entry, ':'))
        read_name(AT_FDCWD, file, parent);
    snprintf(sensor->name, sizeof sensor->name, "%s%s%s", parent, parent[0] ? "/" : "", own);
    memcpy(sensor->id, sensor->name, sizeof sensor->id);
    sensor->domain = domain_named(own);
    sensor->counted = sensor->domain == DOMAIN_PACKAGE || sensor->domain == DOMAIN_DRAM;
    if (domain_named(sensor->name) == DOMAIN_PACKAGE)
        sensor->device = (uint32_t)(strtoul(sensor->name + strlen(PACKAGE_PREFIX), NULL, 10) % INT32_MAX);
    return true;
}

static bool is_known(const struct sensors *sensors, const char *id)
{
    for (size_t index = 0; index < sensors_count(sensors); index++)
        if (strcmp(sensor_at(sensors, index)->id, id) == 0)
            return true;
    return false;
}

static bool add_zone(struct search *search, int folder, const char *entry)
{
    struct sensor sensor = {.read = read_counter, .folder = folder, .fd = -1};
    uint64_t value;

    if (!name_zone(search, entry, &sensor) || is_known(search->sensors, sensor.id))
        return false;
    search->zones++;

    int error = read_energy(&sensor, &value);

    if (error && sensor.counted && !search->error) {
        memcpy(search->unread, sensor.name, sizeof search->unread);
        search->error = error;
    }
    if (error)
        return close_after(sensor.fd, false);

    int range = open_in(folder, "max_energy_range_uj");

    close_after(range, read_number(range, &sensor.range_uj));
    buffer_append(&search->sensors->items, &sensor, sizeof sensor);
    return !search->sensors->items.failed;
}

static int is_zone(const struct dirent *entry)
{
    return strstr(entry->d_name, "rapl") && strchr(entry->d_name, ':');
}

/* The MMIO tree repeats a package, and so comes last. */
static int mmio_last(const struct dirent **a, const struct dirent **b)
{
    int trees = ORDER_OF(!!strstr((*a)->d_name, "mmio"), !!strstr((*b)->d_name, "mmio"));

    return trees ? trees : strverscmp((*a)->d_name, (*b)->d_name);
}

/* A subzone lies in its parent's folder, and is mostly linked at the top too. */
static void add_zones(struct search *search, int parent, bool descend)
{
    struct dirent **entries = NULL;
    int count = scandirat(parent, ".", &entries, is_zone, mmio_last);

    for (int index = 0; index < count; index++) {
        int folder = openat(parent, entries[index]->d_name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        bool added = folder >= 0 && add_zone(search, folder, entries[index]->d_name);

        if (folder >= 0 && descend)
            add_zones(search, folder, false);
        if (folder >= 0 && !added)
            close(folder);
        free(entries[index]);
    }
    free(entries);
}

void powercap_find(struct sensors *sensors)
{
    struct search search = {.sensors = sensors, .root = USUAL_ROOT};

    variable_path(VARIABLE_POWERCAP_DIR, search.root);

    int root = open(search.root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (root >= 0) {
        add_zones(&search, root, true);
        close(root);
    }
    if (search.zones == 0)
        buffer_printf(&sensors->notes,
                      "The CPU's energy is not measured: %s has no RAPL zone. Virtual machines have none; on Intel "
                      "or AMD hardware, try: sudo modprobe intel_rapl_msr%c",
                      search.root, 0);
    else if (search.error == -EACCES || search.error == -EPERM)
        buffer_printf(&sensors->notes,
                      "The energy of %s is not measured: only root may read its counter. To allow it until the next "
                      "boot: sudo chmod a+r %s/*rapl*/energy_uj%c",
                      search.unread, search.root, 0);
    else if (search.error)
        buffer_printf(&sensors->notes, "The energy of %s is not measured: its energy_uj under %s %s%s.%c",
                      search.unread, search.root, search.error == -EBADMSG ? "holds no number" : "cannot be read: ",
                      search.error == -EBADMSG ? "" : strerror(-search.error), 0);
}
