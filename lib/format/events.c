/* Sealing marks, gauges, labels and notes. */
#include "format/sealer.h"

static bool is_named(struct sealer *sealer, uint32_t site_id)
{
    bool named = names_have_site(sealer, site_id);

    sealer->view->damaged |= !named && !sealer->view->changing && !sealer->view->partial;
    return named;
}

void seal_series(struct sealer *sealer, const struct series_record *series)
{
    struct writer *writer = &sealer->writer;
    uint32_t site = series->site;
    uint64_t kept = peek(series->kept), reset_ns = peek(series->reset_ns);

    load_fence(); /* with the store_fence()s in keep_sample() and clear_series() */
    kept = LESSER(kept, SERIES_SAMPLES);
    if (!is_named(sealer, site) || reset_ns < sealer->view->control.reset_ns)
        return;
    writer_record(writer, CHUNK_SERIES);
    put_number(writer, site);
    put_number(writer, series->type <= SERIES_TALLY ? series->type : SERIES_MARK);
    put_number(writer, peek(series->count));
    put_number(writer, since_start(sealer, peek(series->last_ns)));
    put_number(writer, peek(series->last));
    put_number(writer, peek(series->least));
    put_number(writer, peek(series->most));
    put_number(writer, peek(series->sum));
    put_number(writer, kept);
    for (uint64_t index = 0; index < kept; index++) {
        put_number(writer, since_start(sealer, peek(series->samples[index].at_ns)));
        put_number(writer, peek(series->samples[index].value));
    }
}

void seal_label(struct sealer *sealer, const struct label_record *label)
{
    char value[sizeof label->values[0]];
    uint32_t site = label->key_site;

    if (!is_named(sealer, site))
        return;
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        uint64_t version = peek(label->version);

        load_fence(); /* both with the store_fence() in set_label() */
        words_load(label->values[version % 2], LABEL_WORDS, value);
        load_fence();
        if (peek(label->version) == version)
            break;
    }
    writer_record(&sealer->writer, CHUNK_LABELS);
    put_number(&sealer->writer, site);
    put_number(&sealer->writer, since_start(sealer, peek(label->set_ns)));
    put_text(&sealer->writer, value);
}

void seal_note(struct sealer *sealer, const struct note_record *note)
{
    uint32_t code = note->code, site = note->site;

    if (code >= NOTE_CODES) {
        sealer->view->damaged = true;
        return;
    }
    writer_record(&sealer->writer, CHUNK_NOTES);
    put_number(&sealer->writer, code);
    put_number(&sealer->writer, names_have_site(sealer, site) ? site : 0);
    put_number(&sealer->writer, peek(note->count));
}
