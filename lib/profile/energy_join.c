/* Several launchers may have read one sensor at one time. Each moment is taken from one of them, so that a host counts
 * once, and is then shared equally among those that had spans to give it to. */
#include "profile/energy_store.h"
#include "profile/order.h"

/* The pieces of one sensor, in the order in which they began. */
struct run_of_pieces {
    struct energy_store *store;
    struct energy_sensor **items;
    size_t count;
};

static struct energy_recording *recording_of(const struct energy_store *store, const struct energy_sensor *piece)
{
    return &ENERGY_ITEMS(store, recordings, recording)[piece->recording];
}

static struct energy_curve piece_curve(const struct energy_store *store, const struct energy_sensor *piece)
{
    return (struct energy_curve){ENERGY_ITEMS(store, piece_points, point) + piece->first_point, piece->point_count};
}

static int by_sensor(const struct energy_sensor *a, const struct energy_sensor *b)
{
    int hosts = strcmp(a->host, b->host);

    if (hosts == 0 && part_of(a->domain) != part_of(b->domain))
        return ORDER_OF(part_of(a->domain), part_of(b->domain));
    return hosts ? hosts : strcmp(a->id, b->id);
}

static int by_sensor_then_start(const void *left, const void *right)
{
    const struct energy_sensor *a = *(struct energy_sensor *const *)left, *b = *(struct energy_sensor *const *)right;
    int sensors = by_sensor(a, b);

    return sensors ? sensors : ORDER_OF(a->start_unix_ns, b->start_unix_ns);
}

/* Appends what the piece gained between two times to a curve that has reached the first of them. */
static void extend(struct energy_store *store, struct energy_point *total, const struct energy_sensor *piece,
                   uint64_t until_ns)
{
    struct energy_curve curve = piece_curve(store, piece);
    struct energy_point before = curve_at(curve, total->at_ns);

    for (size_t next = curve_after(curve, total->at_ns); total->at_ns < until_ns; next++) {
        struct energy_point point =
            next < curve.count && curve.points[next].at_ns < until_ns ? curve.points[next] : curve_at(curve, until_ns);

        total->at_ns = point.at_ns;
        total->microjoules = narrow_or_max((uint128)total->microjoules + point.microjoules - before.microjoules);
        total->measured_ns += point.measured_ns - before.measured_ns;
        buffer_append(&store->points, total, sizeof *total);
        before = point;
    }
}

/* An outline is used only where no whole curve is at hand. */
static void join_curves(struct run_of_pieces pieces, struct energy_sensor *sensor)
{
    struct energy_store *store = pieces.store;
    struct energy_point total = {.at_ns = pieces.items[0]->start_unix_ns};
    const struct energy_sensor *longest[2] = {NULL, NULL}; /* of those that have begun: a whole one, and an outline */
    uint64_t ends_ns[2] = {0, 0};

    sensor->first_point = ENERGY_COUNT(store, points, point);
    buffer_append(&store->points, &total, sizeof total);
    for (size_t next = 0;;) {
        for (; next < pieces.count && pieces.items[next]->start_unix_ns <= total.at_ns; next++) {
            bool outline = pieces.items[next]->flags & SENSOR_OUTLINE;
            uint64_t end_ns = recording_of(store, pieces.items[next])->end_unix_ns;

            longest[outline] = end_ns > ends_ns[outline] ? pieces.items[next] : longest[outline];
            ends_ns[outline] = GREATER(ends_ns[outline], end_ns);
        }
        uint64_t next_ns = next < pieces.count ? pieces.items[next]->start_unix_ns : UINT64_MAX, from_ns = total.at_ns;
        bool outline = ends_ns[0] <= from_ns;

        if (longest[outline] && ends_ns[outline] > from_ns) {
            extend(store, &total, longest[outline], outline ? LESSER(ends_ns[1], next_ns) : ends_ns[0]);
            sensor->watched_ns += total.at_ns - from_ns;
        } else if (next < pieces.count) {
            total.at_ns = next_ns;
            buffer_append(&store->points, &total, sizeof total);
        } else {
            break;
        }
    }
    sensor->point_count = ENERGY_COUNT(store, points, point) - sensor->first_point;
}

/* `each_uj` is what a launcher would have been given by now, had it been there from the start. */
static void share_out(struct run_of_pieces pieces, const struct energy_sensor *sensor, struct buffer *events)
{
    struct energy_curve curve = sensor_curve(pieces.store, sensor);
    enum energy_part part = part_of(sensor->domain);
    uint64_t present = 0, before_uj = 0;
    double each_uj = 0;

    for (size_t index = 0; index < pieces.count; index++) {
        struct energy_recording *recording = recording_of(pieces.store, pieces.items[index]);

        if (recording->account_count == 0 || !(pieces.items[index]->flags & SENSOR_COUNTED))
            continue;
        recording->recorded_uj[part] += (double)curve_end(piece_curve(pieces.store, pieces.items[index])).microjoules;
        order_add(events, recording->start_unix_ns, 2 * index);
        order_add(events, recording->end_unix_ns, 2 * index + 1);
    }
    for (struct order_group group = {0}; order_next(events, &group);) {
        uint64_t now_uj = curve_at(curve, group.items[0].key).microjoules;

        each_uj += present > 0 ? (double)(now_uj - before_uj) / (double)present : 0;
        before_uj = now_uj;
        for (size_t at = 0; at < group.count; at++) {
            bool ends = group.items[at].index % 2;

            recording_of(pieces.store, pieces.items[group.items[at].index / 2])->own_uj[part] +=
                ends ? each_uj : -each_uj;
            present = ends ? present - 1 : present + 1;
        }
    }
}

static void add_sensor(struct run_of_pieces pieces, struct buffer *events)
{
    struct energy_store *store = pieces.store;
    struct energy_sensor sensor = *pieces.items[0];

    for (size_t index = 0; index < pieces.count; index++) {
        struct energy_sensor *piece = pieces.items[index];

        piece->whole = (uint32_t)ENERGY_COUNT(store, sensors, sensor);
        sensor.flags |= piece->flags;
        sensor.least_watts = LESSER(sensor.least_watts, piece->least_watts);
        sensor.most_watts = GREATER(sensor.most_watts, piece->most_watts);
    }
    join_curves(pieces, &sensor);
    if (!store->points.failed)
        share_out(pieces, &sensor, events);
    buffer_append(&store->sensors, &sensor, sizeof sensor);
}

bool energy_join_pieces(struct energy_store *store)
{
    struct buffer sorted = {0}, events = {0};

    for (size_t index = 0; index < ENERGY_COUNT(store, pieces, sensor); index++) {
        struct energy_sensor *piece = &ENERGY_ITEMS(store, pieces, sensor)[index];

        if (!recording_of(store, piece)->replaced)
            buffer_append(&sorted, &piece, sizeof(struct energy_sensor *));
    }
    buffer_sort(&sorted, sizeof(struct energy_sensor *), by_sensor_then_start);

    struct energy_sensor **items = BUFFER_ITEMS(&sorted, struct energy_sensor *);
    size_t count = BUFFER_COUNT(&sorted, struct energy_sensor *);

    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && by_sensor(items[first], items[end]) == 0;)
            end++;
        add_sensor((struct run_of_pieces){store, items + first, end - first}, &events);
    }
    bool joined = !sorted.failed && !events.failed && !store->points.failed && !store->sensors.failed;

    buffer_free(&sorted);
    buffer_free(&events);
    buffer_free(&store->piece_points);
    return joined;
}
