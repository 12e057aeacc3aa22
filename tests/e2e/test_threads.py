from harness import both_ways


def test_threads_by_the_hundred_thousand_take_bounded_memory_and_keep_their_names(lab):
    few = lab.record(lab.scenario, "many_threads", "1000")
    count = 4000 if lab.sanitizer else 100000
    many = lab.record(lab.scenario, "many_threads", str(count))
    assert many.counts == {"task": count}
    assert sum(thread["threads"] for thread in many["threads"]) == count
    names = [thread["name"] for thread in many["threads"]]
    assert len(names) == 257 and {"worker 0", "worker 1", "worker 250", "(ended threads)"} <= set(names)
    if not lab.sanitizer:
        assert many["processes"][0]["peak_memory_bytes"] < few["processes"][0]["peak_memory_bytes"] + (8 << 20)


@both_ways
def test_a_thread_that_runs_on_during_exit_is_recorded_or_said_to_be_left_out(lab, way):
    for _ in range(10):
        assert lab.run(*way(lab, lab.scenario, "exits_while_threads_run")).stderr == ""
        report = lab.report()
        assert report.span("busy")["count"] > 0 and "named by main" in report.stacks
        assert ("left out" in report.notes) == (way.__name__ == "alone")


def test_a_program_reads_its_own_figures_while_its_threads_write(lab):
    report = lab.record(lab.scenario, "reads_while_threads_write")
    assert report.span("main/round")["count"] == report.span("main/request")["count"] == 60000
    assert sum(row["count"] for row in report["spans"] if row["path"][-1].startswith("shared")) == 60000
    assert (report["gauges"][0]["count"], report["dropped"]) == (60000, 0)


def test_a_scope_held_across_co_await_touches_no_other_span(lab):
    report = lab.record(lab.programs / "coroutine")
    assert report.counts == {"start": 1, "resume": 1, "resume/after": 1, "later": 1}
    assert report.notes.count("The scope 'held'") == 1 and "lapse_async_begin" in report.notes
    assert report["dropped"] == 1
