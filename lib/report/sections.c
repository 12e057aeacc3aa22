/* The frame of a text section. */
#include "report/table.h"
#include "report/units.h"

/* Without --wide, a section longer than this says how much it left out. */
#define SECTION_ITEMS 12

void put_heading(struct page *page, const char *heading)
{
    put_styled(page, STYLE_STRONG, heading);
    buffer_add(&page->out, "\n");
}

void put_line(struct page *page, const char *lead, struct buffer *line)
{
    put_paragraph(page, STYLE_STRONG, lead, buffer_text(line));
    page->out.failed |= line->failed;
    line->length = 0;
}

size_t items_to_show(const struct page *page, size_t count)
{
    return page->options->wide ? count : LESSER(count, SECTION_ITEMS);
}

void end_section(struct page *page, size_t left_out)
{
    if (left_out > 0)
        buffer_printf(&page->out, " and %s more; `lapse report --wide` lists them all\n", say_count(left_out).text);
    buffer_add(&page->out, "\n");
    page_spill(page);
}

void add_thread_title(const struct page *page, struct buffer *line, const struct profile_thread *thread)
{
    const struct profile_process *process = profile_process_at(page->profile, thread->process);

    if (process->stands_for > 0) {
        buffer_printf(line, "all %s threads of %s processes", say_count(thread->threads).text,
                      say_count(process->stands_for).text);
        return;
    }
    if (thread->thread_id == 0)
        buffer_printf(line, "%s ended %s", say_count(thread->threads).text,
                      thread->threads == 1 ? "thread" : "threads");
    else
        buffer_printf(line, "%s (%u)", thread->name, thread->thread_id);
    if (page->summary.processes > 1)
        buffer_printf(line, " of %s (%u)", process->program, process->life.pid);
}
